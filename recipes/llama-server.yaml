# llama.cpp's server, which needs no GPU: its slots against the number of clients. LLAMA_ARG_MODEL names a GGUF file.
#   LLAMA_ARG_MODEL=model.gguf aorta sweep run --recipe recipes/llama-server.yaml
schema_version: 1
ticket: llama-server
trials: 5
warmup: 1
service:
  command: [llama-server, --host, 127.0.0.1, --port, "{port}", --parallel, "{slots}"]
  ready: {http: "http://127.0.0.1:{port}/health", timeout: 2m}
command: [python3, payloads/serve-client/client.py, --port, "{port}", --clients, "{clients}",
          --output, "{artifact_dir}/bench.json"]
params:
  slots: [1, 4]
  clients: [1, 4]
metrics:
  tokens_per_s: {file: bench.json, better: higher}
  latency_ms: {file: bench.json, key: latency_ms.median, better: lower}
objective: [tokens_per_s, latency_ms]
report: [markdown, json, html, csv]
