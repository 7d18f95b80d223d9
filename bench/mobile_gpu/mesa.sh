#!/bin/bash
# usage: mesa.sh STORE fetch ARCH
#        mesa.sh STORE DEVICE PROGRAM [ARGUMENT ...]
#
# Unpacks Debian sid's Mesa for amd64 or arm64 in the folder STORE, or runs a program on it. Nothing
# is installed. The devices are:
#   llvmpipe             the CPU, on which kernels really run; PROGRAM is x86-64
#   a630, a750, ...      an Adreno that only compiles; PROGRAM is x86-64
#   g52, g57, g610       a Mali that only compiles; PROGRAM is aarch64, and runs under qemu
set -euo pipefail

mkdir -p "$1"
store=$(realpath "$1")
device=$2
shift 2

# An apt with lists of its own, which sees no installed package and so fetches all that one needs.
private_apt() {
    local state=$store/apt/$1-$2 options=()
    mkdir -p "$state"/{etc/apt/preferences.d,var/{lib/apt/lists,cache/apt/archives}/partial}
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
        "${DEBIAN_MIRROR:-http://deb.debian.org/debian} $1 main" >"$state/etc/apt/sources.list"
    for option in Dir="$state" Dir::State::Status=/dev/null APT::Architecture="$2" \
        APT::Architectures="$2" APT::Install-Recommends=false APT::Sandbox::User="$(id -un)" \
        Debug::NoLocking=1; do
        options+=(-o "$option")
    done
    apt-get -qq "${options[@]}" update
    apt-get -qq "${options[@]}" "${@:3}"
}

# With sid's libclc, a kernel fails to link if a function that it calls uses an emulated fma.
fetch() {
    local root=$store/$1
    private_apt sid "$1" --download-only install mesa-opencl-icd mesa-drm-shim ocl-icd-libopencl1 \
        libinih1 libcjson1 libsubunit0
    for package in "$store/apt/sid-$1"/var/cache/apt/archives/*.deb; do
        dpkg -x "$package" "$root"
    done
    ln -sfn usr/lib "$root/lib"
    (cd "$store/apt" && private_apt trixie "$1" download libclc-19)
    dpkg --fsys-tarfile "$store"/apt/libclc-19_*.deb | tar -xC "$root" ./usr/lib/clc/spirv64-mesa3d-.spv
    rm -r "$store/apt"
}

# rusticl opens files in /usr by their full names, so the program gets sid's in place of that.
in_amd64_root() {
    # shellcheck disable=SC2016
    exec unshare --map-root-user --mount sh -c \
        'mount --bind "$0" /usr && export LD_PRELOAD=$1 && shift && exec "$@"' "$store/amd64/usr" "$@"
}

export OCL_ICD_VENDORS=libRusticlOpenCL.so.1 MESA_SHADER_CACHE_DISABLE=true
declare -A mali_ids=([g52]=7212 [g57]=9093 [g610]=a867)
case $device in
fetch)
    fetch "$1"
    ;;
llvmpipe)
    RUSTICL_ENABLE=llvmpipe in_amd64_root '' "$@"
    ;;
a[0-9]*)
    RUSTICL_ENABLE=freedreno FD_GPU_ID=${device#a} in_amd64_root libfreedreno_noop_drm_shim.so "$@"
    ;;
*)
    RUSTICL_ENABLE=panfrost PAN_GPU_ID=${mali_ids[$device]} exec qemu-aarch64 -cpu cortex-a72 \
        -L "$store/arm64" -E LD_PRELOAD=libpanfrost_noop_drm_shim.so "$@"
    ;;
esac
