# Tunes a Triton matrix product, in 40 of its 2,304 tilings. Some do not fit the GPU, and fail.
#   aorta sweep run --recipe recipes/triton-matmul.yaml
schema_version: 1
ticket: triton-matmul
command: [python3, payloads/triton-matmul/gemm.py, "{m}", "{n}", "{k}", "{group}", "{warps}", "{stages}"]
params:
  m: {from: 32, to: 256, times: 2}
  n: {from: 32, to: 256, times: 2}
  k: {from: 16, to: 128, times: 2}
  group: [1, 4, 8]
  warps: [4, 2, 8]
  stages: {from: 2, to: 5}
only_if: ["m * n <= 4096 * warps"]
search: {evaluations: 40}
max_trials: 6
timeout_per_trial: 60
metrics:
  tflops: {regex: 'tflops=(\S+)', better: higher}
report: [markdown, json, html]
