#!/usr/bin/env bash
# record.sh FOLDER: records the samples again. It needs aorta on PATH, an NVIDIA GPU, ncu, PyTorch and Triton.
set -euo pipefail
recipes=$(cd "$(dirname "$0")/../recipes" && pwd)
payloads=$(dirname "$(command -v aorta)")/../libexec/aorta/payloads
payloads=$(cd "$payloads" && pwd)
mkdir -p "$1"
cd "$1"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# keep FILE FLAG... -- COMMAND...: runs one trial, and saves its profiler's one file under this name.
keep() {
  local file=$1
  shift
  aorta sweep run --strict --trials 1 --output "$scratch/$file" "$@"
  cp "$(find "$scratch/$file" -path "*/_subprocess/*.${file##*.}")" "$file"
}

aorta roofline --output roofline.csv
keep hip-gemm.aorta-cupti --collect cupti --option cupti.trace=kernel,memory_copy,api -- "$payloads/hip-gemm-cuda" 512 20
keep train.aorta-cupti --collect cupti --operators -- python3 "$payloads/train.py" --layers 1 --warmup 1 --steps 1
for pair in pinned:clean pageable:pageable; do
  keep "${pair%:*}.json" --collect torch --option torch.skip=5 --option torch.steps=6 -- python3 "$payloads/planted.py" "${pair#*:}"
  gzip -9nf "${pair%:*}.json"
done
keep slow.json --collect torch --steps 10 --option torch.steps=3 --option torch.shapes=true -- python3 "$recipes/../samples/slow_job.py"
gzip -9nf slow.json
keep triton-add.hatchet --collect proton -- python3 "$payloads/add.py"
keep micro-benchmarks.csv --collect ncu --option ncu.launches_per_kernel=1 -- "$payloads/roofline-cuda"
keep matmul-bf16.csv --collect ncu -- python3 "$payloads/matmul.py" --size 4096 --dtype bfloat16 --warmup 0 --iters 2

# The gate trips, as it should.
PATH=$payloads:$PATH aorta sweep run --recipe "$recipes/kernel-mix.yaml" --output . -- kernel-mix-cuda '{stride}' || (($? == 4))
# Reports need only these.
find kernel-mix -type f ! -name 'trial_*.json' ! -name cell.json ! -name run.json ! -name recipe.resolved.yaml \
  ! -name host_env.json -delete
find kernel-mix -type d -empty -delete
