# Replays this sweep: aorta sweep run --recipe recipe.resolved.yaml, from the same working directory.
schema_version: 1
trials: 3
command:
  - "./work"
  - "{rate}"
cells:
  - name: fast
    env:
      STAND_IN_FILES: fast
    params:
      rate: 20
  - name: slow
    env:
      STAND_IN_FILES: slow
    params:
      rate: 10
  - name: broken
    env:
      STAND_IN_FILES: broken
    params:
      rate: 0
collect:
  rocprofv3: {}
report:
  json: {}
metrics:
  rate:
    regex: "rate=(\\d+)"
    better: higher
