#!/usr/bin/env bash
# Makes docs/report.png from the sample run. It needs aorta and chromium on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
aorta sweep report samples/kernel-mix --report html --output "$scratch" || (($? == 4))
chromium --headless --no-sandbox --hide-scrollbars --user-data-dir="$scratch/profile" --window-size=1200,730 \
  --disable-background-networking --log-level=3 --screenshot=docs/report.png "file://$scratch/report.html"
