#!/usr/bin/env bash
# zig-cc.sh ZIG ARGUMENT...: a C compiler for macOS on Arm. Zig names instruction sets in its own
# way, has no -mtune, and unless told otherwise puts in checks for undefined behaviour.
arguments=()
for argument in "${@:2}"; do
    case $argument in
    -march=armv8-a) arguments+=(-mcpu=generic) ;;
    -march=armv8.2-a*)
        features=${argument#*.2-a}
        arguments+=("-mcpu=generic+v8_2a${features/fp16/fullfp16}")
        ;;
    -mtune=*) ;;
    *) arguments+=("$argument") ;;
    esac
done
exec "$1" cc -target aarch64-macos.12.0 -fno-sanitize=undefined "${arguments[@]}"
