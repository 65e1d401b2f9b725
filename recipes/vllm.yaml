# vLLM's batch size against the number of clients: the most tokens a second within a limit on latency.
#   aorta sweep run --recipe recipes/vllm.yaml --param model=YOUR_MODEL
# Its flags and keys are those of vLLM 0.36.
schema_version: 1
ticket: vllm
trials: 3
warmup: 1
params:
  model: [Qwen/Qwen3-0.6B]
  seqs: [32, 256]
  clients: [8, 32, 128]
env: {VLLM_SERVER_DEV_MODE: 1}  # without it there is no /reset_prefix_cache
service:
  command: [vllm, serve, "{model}", --host, 127.0.0.1, --port, "{port}", --max-num-seqs, "{seqs}"]
  ready: {http: "http://127.0.0.1:{port}/health", timeout: 20m}
prepare: [curl, --fail, --silent, --show-error, --noproxy, "*", -X, POST, "http://127.0.0.1:{port}/reset_prefix_cache"]
command: [vllm, bench, serve, --model, "{model}", --port, "{port}", --max-concurrency, "{clients}",
          --dataset-name, random, --random-input-len, 512, --random-output-len, 128, --num-prompts, 512, --ignore-eos,
          --disable-tqdm, --save-result, --result-dir, "{artifact_dir}", --result-filename, bench.json]
metrics:
  tokens_per_s: {file: bench.json, key: output_throughput, better: higher}
  p99_ttft_ms: {file: bench.json, better: lower}
  p99_tpot_ms: {file: bench.json, better: lower}
  completed: {file: bench.json, better: higher}
objective: [tokens_per_s, p99_tpot_ms]
# The client ends with status 0 even if requests fail.
require: ["completed == 512", "p99_ttft_ms < 1000"]
report: [markdown, json, html, csv]
