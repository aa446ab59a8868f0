groups:
  - preset: cache
    scope: process
    match: [{name: postgres, comm: "postgres*"}]
  - preset: memory
