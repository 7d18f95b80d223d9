#!/bin/bash
# usage: oclgrind.sh BUILD [PATTERN ...]
#
# Runs the fusion suite, and the kit's graphs that match each pattern, on Oclgrind's simulated
# device: once with a desktop GPU's limits and once with small ones.
set -euo pipefail

build=$1
shift
log=$build/oclgrind.log
export XDG_CACHE_HOME=$PWD/$build/tests/cache

# Oclgrind exits with 0 whatever it finds, so its messages are the verdict. Its compiler ignores -w.
grind() {
    oclgrind --check-api --data-races --uniform-writes --max-errors 5 "$@" 2>"$log" || {
        cat "$log"
        return 1
    }
    ! grep -Ev '^([0-9]+ warnings? generated\.)?$' "$log"
}

grind "$build/tests/plugins/acl_cl/fusion_test"
for pattern in "$@"; do
    kit=("$build/tools/plait-kit" acl_cl "$pattern" 3)
    grind --compute-units 64 --local-mem-size 49152 "${kit[@]}" acl_cl.registers=224
    grind --compute-units 2 --local-mem-size 2048 --max-wgsize 16 "${kit[@]}"
done
