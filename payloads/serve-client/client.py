"""Load a server that has OpenAI's completions API, and write its throughput and latencies as JSON."""

import argparse
import json
import statistics
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def complete(url: str, number: int, tokens: int) -> tuple[int, float]:
    """The tokens that came back, and the milliseconds that they took."""
    body = {"prompt": f"Story number {number} begins", "max_tokens": tokens, "temperature": 0, "ignore_eos": True}
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
    start = time.perf_counter()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)["usage"]["completion_tokens"], 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--clients", type=int, default=1)
    parser.add_argument("--requests", type=int, default=8)
    parser.add_argument("--tokens", type=int, default=16)
    options = parser.parse_args()
    url = f"http://127.0.0.1:{options.port}/v1/completions"
    start = time.perf_counter()
    with ThreadPoolExecutor(options.clients) as pool:
        tokens, times = zip(*pool.map(lambda number: complete(url, number, options.tokens), range(options.requests)))
    latency = {"median": statistics.median(times), "max": max(times)}
    figures = {"tokens_per_s": sum(tokens) / (time.perf_counter() - start), "latency_ms": latency}
    options.output.write_text(json.dumps(figures))


if __name__ == "__main__":
    main()
