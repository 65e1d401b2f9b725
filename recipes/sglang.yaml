# SGLang's batch size against the number of clients: the most tokens a second within a limit on latency.
#   aorta sweep run --recipe recipes/sglang.yaml --param model=YOUR_MODEL
# Its flags and keys are those of SGLang 1.0.
schema_version: 1
ticket: sglang
trials: 3
warmup: 1
params:
  model: [Qwen/Qwen3-0.6B]
  running: [32, 256]
  clients: [8, 32, 128]
service:
  command: [sglang, serve, --model-path, "{model}", --port, "{port}", --max-running-requests, "{running}"]
  ready: {http: "http://127.0.0.1:{port}/health", timeout: 20m}
command: [python3, -m, sglang.benchmark.server_traffic, --backend, sglang, --host, 127.0.0.1, --port, "{port}",
          --max-concurrency, "{clients}", --dataset-name, random-ids, --random-input-len, 512, --random-output-len, 128,
          --random-range-ratio, 1, --num-prompts, 512, --flush-cache, --output-file, "{artifact_dir}/bench.jsonl"]
metrics:
  tokens_per_s: {file: bench.jsonl, key: output_throughput, better: higher}
  p99_ttft_ms: {file: bench.jsonl, better: lower}
  p99_tpot_ms: {file: bench.jsonl, better: lower}
  completed: {file: bench.jsonl, better: higher}
objective: [tokens_per_s, p99_tpot_ms]
require: ["completed == 512", "p99_ttft_ms < 1000"]
report: [markdown, json, html, csv]
