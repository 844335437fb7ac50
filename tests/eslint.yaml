extends: eslint:recommended
env: { browser: true, es2022: true }
parserOptions: { sourceType: module }
rules:
  eqeqeq: error
  no-var: error
  prefer-const: error
  # A shared function may serve only the other page, or a feature that has been removed.
  no-unused-vars: [error, { varsIgnorePattern: "." }]
