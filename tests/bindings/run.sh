#!/usr/bin/env bash
# Installs the package from build/dist and from a git URL, into fresh environments outside the
# checkout, and tests what was installed. The URL gives the last commit, not the working tree.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'wait; rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH LD_LIBRARY_PATH MAKEFLAGS MAKELEVEL
export PYTHONDONTWRITEBYTECODE=1

install() {
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check --no-compile "${@:2}"
}

# The command must see the star and the package must run, both on the CPU plugin alone.
name_the_shape() {
    local shapes=$root/examples/shapes
    "$1/bin/plait" run "$shapes/model.tflite" -i "$shapes/sample.png" --labels "$shapes/labels.txt" \
        --backends cpu --strict | grep -owFf "$shapes/labels.txt" | sed -n 1p | grep -x star
    "$1/bin/python" - "$shapes" <<'END'
import sys, numpy, plait
model = plait.Model(f"{sys.argv[1]}/model.tflite", backends="cpu", strict=True)
scores = model(numpy.zeros((2, 32, 32, 3), numpy.uint8))
assert scores.shape == (2, 6) and numpy.allclose(scores.sum(axis=1), 1, atol=0.05), scores
assert all(backend["path"].startswith(sys.prefix) for backend in plait.backends(backends="cpu"))
END
}

# This one compiles, so the rest goes on beside it.
install from-git "git+file://$root" &
from_git=$!

wheel=("$root"/build/dist/plait-*.whl)
install from-wheel "${wheel[0]}[chat]" -r "$root/tests/bindings/requirements.txt"
name_the_shape from-wheel
if find from-wheel/lib/*/site-packages/plait -type f \( -name '*.so*' -o -name plait \) -exec ldd {} + |
    grep -E 'lib(inih|cjson|png|jpeg|zip|sndfile|speexdsp|yuv|stb).* => ' | grep -v "$scratch"; then
    echo "The wheel depends on the system's copy of those libraries." >&2
    exit 1
fi
PYTHONPATH=$root from-wheel/bin/python -m unittest discover -s "$root/tests/bindings"

# Other people's programs, with no tflite-runtime for them to find.
programs=$root/tests/bindings/programs
pip=(from-wheel/bin/pip install --quiet --disable-pip-version-check --no-compile)
"${pip[@]}" -r "$programs/requirements.txt"
"${pip[@]}" --no-deps -r "$programs/requirements-bare.txt"
from-wheel/bin/python -m unittest discover -s "$programs"

wait "$from_git"
name_the_shape from-git
