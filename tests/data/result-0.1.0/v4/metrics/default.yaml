version: 0
inputs:
  - &m0 {metric: "misses", scope: execution, formula: $$, combine: sum}
  - &m1 {metric: "misses", scope: function, formula: $$, combine: sum}
  - &m2 {metric: "misses", scope: lex_aware, formula: $$, combine: sum}
roots:
  - name: "misses"
    description: "misses"
    variants:
      Sum:
        render: [number, percent]
        formula:
          inclusive: {standard: *m0}
          exclusive: {custom: *m2, standard: *m1}
