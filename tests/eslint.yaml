extends: eslint:recommended
env: { browser: true, es2022: true }
parserOptions: { ecmaFeatures: { impliedStrict: true } }
rules:
  eqeqeq: error
  no-var: error
  prefer-const: error
  # A shared function may serve only a feature that has been removed.
  no-unused-vars: [error, { vars: local }]
