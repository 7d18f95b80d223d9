#!/usr/bin/env bash
# arm_wheel.sh GUEST: installs the aarch64 wheel outside the checkout, and uses it on an emulated
# Cortex-A53. GUEST holds that CPU's Python, NumPy and LiteRT, as mk/bench-arm.mk unpacks them.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
guest=$1
shapes=$root/examples/shapes
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH LD_LIBRARY_PATH

# pip takes the wheel only if its tag promises aarch64, and no newer a C library than Debian 12's.
"$guest/pip/bin/pip" install --quiet --disable-pip-version-check --no-compile --no-deps \
    --target site --python-version 3.11 --platform=manylinux_2_{17..36}_aarch64 \
    "$root"/build/aarch64/dist/plait-*.whl
[[ -f site/plait/lib/plait/acl_cl.so ]]

# The host has these libraries for aarch64 too, so running proves nothing.
loaded=$(find site/plait -type f \( -name '*.so*' -o -name plait \) \
    -exec qemu-aarch64 /lib/ld-linux-aarch64.so.1 --list "$scratch"/{} \;)
grep -q "libcjson.* => $scratch" <<<"$loaded"
if grep -E 'lib(inih|cjson|png|jpeg|zip|sndfile|speexdsp|yuv|stb).* => ' <<<"$loaded" | grep -v "$scratch"; then
    echo "The wheel depends on the system's copy of those libraries." >&2
    exit 1
fi

# LiteRT crashes if /proc and /sys describe the host's CPU.
PYTHONPATH=$root python3 -B -c 'import bench.arm.boards as boards, pathlib
boards.write_system_files("a53", pathlib.Path("board"))'

# emulate SCRIPT PROGRAM: a kernel without binfmt_misc cannot start an aarch64 program, but it can
# start this script. Python takes the script for itself, so the race's workers are emulated too.
emulate() {
    cat >"$1" <<END
#!/bin/sh
exec qemu-aarch64 -cpu cortex-a53 -L "$scratch/board" -0 "\$0" -E PYTHONHOME="$guest/usr" \\
    -E PYTHONPATH="$scratch/site:$guest/site" \\
    -E LD_LIBRARY_PATH="$guest/lib/aarch64-linux-gnu:$guest/usr/lib/aarch64-linux-gnu" "$2" "\$@"
END
    chmod +x "$1"
}
emulate python "$guest/usr/bin/python3.11"
mv site/plait/bin/plait{,.aarch64}
emulate site/plait/bin/plait "$scratch/site/plait/bin/plait.aarch64"

"$scratch/python" site/bin/plait run "$shapes/model.tflite" -i "$shapes/sample.png" \
    --labels "$shapes/labels.txt" --backends neon --strict |
    grep -owFf "$shapes/labels.txt" | sed -n 1p | grep -x star

"$scratch/python" - "$shapes" <<'END'
import sys, numpy, plait
model = plait.Model(f"{sys.argv[1]}/model.tflite", backends="neon", strict=True)
scores = model(numpy.zeros((2, 32, 32, 3), numpy.uint8))
assert scores.shape == (2, 6) and numpy.allclose(scores.sum(axis=1), 1, atol=0.05), scores
END

"$scratch/python" -m plait.race "$shapes/model.tflite" --threads 1,2 --rounds 1 | tee race.md
grep -q '^- Devices: neon (armv8' race.md
[[ $(grep -c 'x | neon | 0 of [0-9]* | agree |$' race.md) == 2 ]]
