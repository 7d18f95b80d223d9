#!/usr/bin/env bash
# run.sh BUILD MACOS_BUILD: what can be checked of Android and macOS without either. Run it with
# `make test-systems`.
set -euo pipefail
here=$(dirname "$0")

# Linking for macOS has found the functions that only Linux has. This finds most of the others.
android_has_every_function() {
    local lacking
    lacking=$(nm -Dju "$1"/{bin/plait,lib/*.so,lib/plait/*.so} | sed 's/@.*//' | sort -u |
        grep -xEf <(grep -v '^#' "$here/not_in_android_24.txt")) || return 0
    echo "Android at API level 24 lacks: $lacking"
    false
}

# Each begins with the magic number of a 64-bit Mach-O file and the code for Arm.
macos_files_are_for_arm() {
    local file
    for file in "$1"/{bin/plait,lib/{libplait.so,libtensorflowlite_c.dylib,plait/{neon,reference}.so}}; do
        [[ $(od -An -tx4 -N8 "$file" | xargs) == 'feedfacf 0100000c' ]]
    done
    grep -q __plait_note "$1/lib/plait/neon.so"
}

android_has_every_function "$1"
macos_files_are_for_arm "$2"
echo "plait links for macOS, and calls nothing that is listed as missing from Android"
