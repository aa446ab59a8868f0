groups:
  - {preset: topdown, scope: system}
