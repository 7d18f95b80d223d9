#!/usr/bin/env bash
# manual.sh PREFIX: runs the manual's own text against an installed plait. The demo's files stand in
# for the reader's.
set -euxo pipefail
export PREFIX=$1 PATH=$1/bin:$PATH PKG_CONFIG_PATH=$1/lib/pkgconfig
checkout=$(cd "$(dirname "$0")/../.." && pwd)
docs=$checkout/docs
pages=("$checkout/README.md" "$docs"/*.md)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# blocks LANGUAGE WORDS PAGE...: the fenced blocks that hold WORDS. There must be one.
blocks() {
    awk -v fence="\`\`\`$1" -v words="$2" '
        $0 == fence { inside = 1; text = ""; next }
        inside && /^```/ { inside = 0; if (index(text, words)) { printf "%s", text; found = 1 } }
        inside { text = text $0 "\n" }
        END { exit !found }' "${@:3}"
}

run_shell() {
    bash -eo pipefail -c "$1"
}

lay_out_files() {
    cp -r "$checkout/examples" .
    ln -s "$PREFIX" build
    ln -s examples/shapes/{model.tflite,labels.txt} .
    ln -s examples/shapes/sample.png photo.jpg
    ln -s model.tflite model.circle
    ln -s model.tflite model_int8.tflite
    while read -r label; do
        mkdir -p "val/$label"
        cp photo.jpg "val/$label"
    done <labels.txt
    cp -r val/star photos
    ln -s examples/minimal.c app.c
    head -c $((32 * 32 * 3)) /dev/zero >request.bin
}

# Every command line of plait's in a shell block. Tuning is cut short.
commands_run() {
    local page text
    for page in "${pages[@]}"; do
        text=$(blocks sh 'plait ' "$page" | grep -E '^(cd |(build/bin/)?plait )') || continue
        run_shell "${text//plait tune/plait tune --budget 1}"
    done
    [[ -s plan.html && -s plan.svg && -s tuned.ini && -s examples/plugin/example.so ]]
}

programs_link() {
    run_shell "$(blocks sh pkg-config "$docs/install.md")"
    ./a.out model.tflite <request.bin >answer.bin
    run_shell "$(blocks sh -lonert "$docs/moving.md")"
    {
        printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(app C)' 'add_executable(app app.c)'
        blocks cmake find_package "$docs/install.md"
    } >CMakeLists.txt
    MAKEFLAGS='' cmake -S . -B cmake -DCMAKE_PREFIX_PATH="$PREFIX"
    MAKEFLAGS='' cmake --build cmake
    cmake/app model.tflite <request.bin | cmp - answer.bin
}

litert_programs_run() {
    run_shell "$(blocks sh plait-litert "$docs/moving.md")"
    cmp from_c.bin answer.bin
    cmp from_cxx.bin answer.bin
    mkdir litert
    {
        printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(app C)' \
            'add_executable(app ../examples/litert/run.c)'
        blocks cmake plait::litert "$docs/moving.md"
    } >litert/CMakeLists.txt
    MAKEFLAGS='' cmake -S litert -B litert -DCMAKE_PREFIX_PATH="$PREFIX"
    MAKEFLAGS='' cmake --build litert
    litert/app model.tflite <request.bin | cmp - answer.bin
}

c_fragments_run() {
    local adding
    adding=$(blocks c add_plugin "$docs/embedding.md")
    cat >fragments.c <<END
#include <plait/plait.h>
#include <stdio.h>
$(grep '^#' <<<"$adding")
int main(void)
{
    plait_error err = { 0 };
    plait_settings *settings;
    plait_model *model;
    plait_session *session;
    void *input;
    plait_settings_new(&settings, &err);
    $(grep -v '^#' <<<"$adding")
    $(blocks c plait_session_run "$docs/embedding.md" | sed 's/NULL/settings/')
    return err.status || !fwrite(output, plait_tensor_bytes(plait_session_output(session, 0)), 1, stdout);
}
END
    # shellcheck disable=SC2046
    cc -Wall -Werror fragments.c $(pkg-config --cflags --libs plait-static) -o fragments
    ./fragments | cmp - answer.bin
}

files_are_read() {
    # The example asks for a GPU, which need not be there.
    blocks ini '[runtime]' "$docs/settings.md" >example.ini
    plait run model.tflite -i request.bin --config example.ini --set acl_cl.device=auto

    mkdir -p package/metadata
    blocks json model-connect "$docs/formats.md" >package/metadata/MANIFEST
    cp model.tflite package/front.tflite
    cp model.tflite package/back.circle
    # Six scores are no picture, but only a manifest that was understood can be told so.
    { plait plan package 2>&1 || true; } | grep -F '[1, 6]'
}

make_targets_exist() {
    local target
    grep -ohP '(^|\x60|\$ )make\K( [A-Z_]+=\w+| [a-z][a-z-]*)+' "${pages[@]}" | grep -oP ' \K[a-z-]+' |
        while read -r target; do
            grep -qE "^([a-z-]+ )*$target( [a-z-]+)*:" "$checkout"/{Makefile,mk/*.mk}
        done
}

links_lead_somewhere() {
    local page link file
    for page in "${pages[@]}"; do
        while read -r link; do
            file=${link%%#*}
            file=$(dirname "$page")/${file:-$(basename "$page")}
            [[ -e $file ]]
            [[ $link != *#* ]] ||
                sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; p}' "$file" | grep -ix -- "${link#*#}"
        done < <(grep -oE '\]\([^):]+\)' "$page" | sed 's/^](//; s/)$//')
    done
}

lay_out_files
commands_run
programs_link
litert_programs_run
c_fragments_run
files_are_read
make_targets_exist
links_lead_somewhere
