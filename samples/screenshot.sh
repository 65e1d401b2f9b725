#!/usr/bin/env bash
# Makes docs/report.png and docs/findings.png from the samples. It needs aorta and chromium on PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

shoot() {
  chromium --headless --no-sandbox --hide-scrollbars --user-data-dir="$scratch/profile" --window-size="1200,$2" \
    --disable-background-networking --log-level=3 --screenshot="docs/$1.png" "file://$scratch/$1/report.html"
}

aorta sweep report samples/kernel-mix --report html --output "$scratch/report" || (($? == 4))
shoot report 730
aorta explain samples/slow.json.gz --report html --output "$scratch/findings"
shoot findings 935
