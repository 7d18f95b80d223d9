#!/usr/bin/env bash
# Runs examples/ray with the given Python, on a Ray that keeps to this machine.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The second variable keeps Ray to loopback. Even with statistics off, Ray asks the clouds' metadata
# services where it runs, unless it finds that file.
export RAY_USAGE_STATS_ENABLED=0 RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 RAY_ADDRESS=local
export HOME=$scratch RAY_TMPDIR=$scratch
echo '{}' >"$HOME/ray_bootstrap_config.yaml"

mkdir -p "$scratch/images/more"
for i in {1..20}; do cp examples/shapes/sample.png "$scratch/images/more/$i.PNG"; done
echo 'no picture' >"$scratch/images/broken.jpg"
"$1" examples/ray/score.py examples/shapes/{model.tflite,labels.txt} "$scratch"/{images,results}
[[ $(cat "$scratch"/results/*.csv | grep -c '"star"') == 20 ]]
grep -q 'broken.jpg.*cannot identify' "$scratch"/results/*.csv
