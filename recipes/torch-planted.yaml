# Six slowdowns of one training step, each with a known cause. Does aorta name them?
#   aorta sweep run --recipe recipes/torch-planted.yaml
# For causes through CUPTI, add: --collect cupti --option cupti.trace=kernel,memory_copy,api
schema_version: 1
ticket: torch-planted
trials: 3
profile_trials: 1
timeout_per_trial: 600
command: [python3, payloads/torch-planted/planted.py, "{plant}"]
params:
  plant: [clean, pageable, bytes, loader, wait, tiny, gather]
step_time_regex: 'step_ms=(\S+)'
collect: [torch]
report: [markdown, json, html]
