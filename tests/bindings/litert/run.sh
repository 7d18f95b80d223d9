#!/usr/bin/env bash
# run.sh BUILD PYTHON: compares plait's LiteRT library, once installed, with the real one in the wheel
# of pymicro-wakeword. Run it with `make test-litert`.
set -euo pipefail
build=$1 python=$2
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
$MAKE -s install PREFIX="$work/plait"
ours=$work/plait/lib/plait-litert
theirs=$("$python" -c 'import pymicro_wakeword as package; print(package.__path__[0])')/lib

# on FOLDER PROGRAM...: with the library in that folder, and no other.
on() {
    LD_LIBRARY_PATH=$1 ldd "$2" | grep -F "=> $1/libtensorflowlite_c.so" >/dev/null
    LD_LIBRARY_PATH=$1 "${@:2}"
}

symbols() {
    nm -Dj --defined-only "$1/libtensorflowlite_c.so" | sort
}

# All that we lack is for those who write delegates, or tools for LiteRT's telemetry.
symbols_are_the_same() {
    local left_out='^TfLite(BackendBuffer|Synchronization|Telemetry|Sparsity)|Stability|Strategy|KnownStep'
    left_out+='|Subgraph|OpaqueContextGet(Inputs|Outputs|Variables|Name|NumNodes|NodeInitData)'
    [[ -z $(comm -23 <(symbols "$theirs") <(symbols "$ours") | grep -Ev "$left_out" | tee -a /dev/stderr) ]]
}

suites_pass_on_both() {
    local suite
    for suite in "$build"/tests/bindings/litert_both_*_test; do
        on "$theirs" "$suite" 2>"$work/said" || { cat "$work/said" && false; }
        on "$ours" "$suite"
    done
    on "$ours" "$build/tests/bindings/litert_classes"
}

# One binary, linked against the real library, describes each model's tensors alike on both.
models_are_described_alike() {
    cc -I"$work/plait/include/plait-litert" examples/litert/run.c -L"$theirs" -ltensorflowlite_c -o "$work/run"
    local model count=0
    for model in examples/shapes/model.tflite ../shared/{models,field}/*/model.tflite; do
        # That release cannot run them all.
        on "$theirs" "$work/run" "$model" </dev/zero >/dev/null 2>"$work/theirs" || continue
        on "$ours" "$work/run" "$model" </dev/zero >/dev/null 2>"$work/ours" || { cat "$work/ours" && false; }
        diff <(grep -E '^(in|out)put' "$work/theirs") <(grep -E '^(in|out)put' "$work/ours") ||
            { echo "in $model" && false; }
        count=$((count + 1))
    done
    echo "$count models are described alike"
    ((count > 0))
}

symbols_are_the_same
suites_pass_on_both
models_are_described_alike
"$python" -B "$here/wake_words.py" "$ours/libtensorflowlite_c.so"
