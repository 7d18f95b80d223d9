#!/usr/bin/env bash
# Installs plait outside the checkout, moves the tree, and uses it as a stranger would. Run it with
# `make test-install`. Published models are tried too if ../shared has them.
set -uo pipefail
cd "$(dirname "$0")/../.." || exit

checkout=$PWD
shapes=$checkout/examples/shapes
shared=$(realpath -m ../shared)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/moved
export PATH=$tree/bin:$PATH PKG_CONFIG_PATH=$tree/lib/pkgconfig XDG_CACHE_HOME=$work/cache
export CC=${CC:-cc} MAKE=${MAKE:-make}
unset LD_LIBRARY_PATH "${!PLAIT_@}"

# says WORDS COMMAND...: it succeeds, and prints WORDS.
says() {
    local output
    output=$("${@:2}" 2>&1) || { echo "$output" && false; }
    grep -F -- "$1" <<<"$output" || { echo "'$1' is not in: $output" && false; }
}

# refuses WORDS COMMAND...: it ends with status 1, and prints WORDS.
refuses() {
    local output status=0
    output=$("${@:2}" 2>&1) || status=$?
    says "$1" echo "$output"
    ((status == 1))
}

# The elements of a .npy file, which follow a header of one line.
elements() {
    tail -c +$((11 + $(od -An -tu2 -j8 -N2 "$1"))) "$1"
}

# Makes request.bin, and answer.bin from what the CLI makes of it.
write_request() {
    seq 3000 >numbers
    head -c $((32 * 32 * 3)) numbers >request.bin
    plait run "$shapes/model.tflite" -i request.bin -o answer
    elements answer/output_0.npy >answer.bin
}

# Under `strict`, a program that lacked its CPU plugin would fail.
gives_answer() {
    PLAIT_BACKENDS=cpu,reference PLAIT_STRICT=1 "$1" "$shapes/model.tflite" <request.bin | cmp - answer.bin
}

# altered_plugin FILE EDIT: the example plugin, with a sed command applied to its source.
altered_plugin() {
    mkdir -p "$(dirname "$1")"
    sed "$2" examples/plugin/example.c | $CC -I"$tree/include" -shared -fPIC -x c - -o "$1"
}

installs_and_moves() {
    $MAKE -s -C "$checkout" install DESTDIR="$work/a staging area" PREFIX=/opt/plait
    mv "a staging area/opt/plait" "$tree"
    [[ -z $(find "a staging area" ! -type d) ]]
    refuses '' grep -rlF -e "a staging area" -e /opt/plait "$tree"
    [[ $(plait --version) == "plait $(pkg-config --modversion plait)" ]]
    says "$tree/lib/plait/reference.so" plait backends --json
    says star plait run "$shapes/model.tflite" -i "$shapes/sample.png" --labels "$shapes/labels.txt"
    cp -r "$checkout/examples" .
    write_request
}

libraries_export_only_public_names() {
    says 'soname: [libplait.so.0]' readelf -d "$tree/lib/libplait.so"
    { nm -Dj --defined-only "$tree"/lib/{libplait.so,plait/*.so} && nm -gj --defined-only "$tree/lib/libplait.a"; } >names
    [[ -z $(sed -E '/^plait_|:$|^$/d' names | tee -a /dev/stderr) ]]
}

each_header_stands_alone_in_c_and_cxx() {
    local header flags=(-I"$tree/include" -Wall -Wextra -Wpedantic -Werror -fsyntax-only)
    for header in "$tree"/include/plait/*.h; do
        echo "#include <plait/${header##*/}>" >header.c
        $CC -std=c99 "${flags[@]}" header.c
        c++ -std=c++11 "${flags[@]}" -x c++ header.c
    done
}

# Together, as C and as C++, under both of LiteRT's prefixes; and each class's header alone.
litert_headers_compile() {
    local header flags
    read -ra flags <<<"$(pkg-config --cflags plait-litert) -Wall -Wextra -Wpedantic -Werror -fsyntax-only"
    (cd "$tree/include/plait-litert" && find ./* -name '*.h' -printf '#include <%p>\n') >all.c
    c++ -std=c++11 "${flags[@]}" -x c++ all.c
    grep -E '/(c|delegates)/' all.c | $CC -std=c99 "${flags[@]}" -x c -
    for header in model_builder mutable_op_resolver string_util kernels/kernel_util; do
        echo "#include <tflite/$header.h>" | c++ -std=c++17 "${flags[@]}" -x c++ -
    done
    [[ ! -e $tree/lib/libtensorflowlite_c.so && ! -e $tree/include/tensorflow ]]
}

examples_work() {
    gives_answer "$1/minimal"
    says star "$1/classify" "$shapes"/{model.tflite,sample.png,labels.txt}
    [[ $("$1/graph" | sed 's/.* //' | xargs) == '0 1 1 0' ]]
    [[ $(head -c $((5 * 32 * 32 * 3)) /dev/zero | "$1/stream" "$shapes/model.tflite" | wc -lw | xargs) == '2 12' ]]
    [[ $(head -c $((2 * 64 * 48 * 3 / 2)) /dev/zero | "$1/camera" "$shapes/model.tflite" nv12 64 48 |
        grep -c '^frame') == 2 ]]

    local request
    for request in job{1..9}; do cp request.bin "$request"; done
    refuses 'answered 9 of 10' "$1/serve" "$shapes/model.tflite" numbers job{1..9}
    for request in job{1..9}; do cmp "$request.out" answer.bin && rm "$request.out"; done
}

examples_build_with_pkg_config() {
    MAKEFLAGS=-s make -C examples CFLAGS='-O2 -Wall -Wextra -Werror'
    examples_work examples
}

examples_build_with_cmake() {
    PKG_CONFIG_PATH='' MAKEFLAGS='' cmake -S examples -B cmake -DCMAKE_PREFIX_PATH="$tree"
    MAKEFLAGS='' cmake --build cmake
    examples_work cmake
    says ' 0 failed' plait test --plugin cmake/example.so --only abi
}

minimal_example_is_also_cxx() {
    # shellcheck disable=SC2046
    c++ -Wall -Wextra -Werror -x c++ examples/minimal.c $(pkg-config --cflags --libs plait) -o minimal++
    LD_LIBRARY_PATH=$tree/lib gives_answer ./minimal++
}

static_programs_need_no_tree() (
    mv "$tree" away
    trap 'mv away "$tree"' EXIT
    gives_answer examples/static
    gives_answer cmake/static
)

plugin_builds_outside_and_runs_a_model() {
    MAKEFLAGS=-s says ' 0 failed' make -C examples/plugin test
    export PLAIT_PLUGIN_PATH=$work/examples/plugin
    OP_BACKEND_DEQUANTIZE=example says '"example"' plait plan --json "$shapes/model.tflite"
    OP_BACKEND_DEQUANTIZE=example gives_answer examples/minimal
    OP_BACKEND_DEQUANTIZE=example gives_answer examples/static
}

older_plugin_loads_and_others_are_explained() {
    altered_plugin older/example.so 's/sizeof(plait_plugin)/offsetof(plait_plugin, wait)/'
    PLAIT_PLUGIN_PATH=$work/older OP_BACKEND_DEQUANTIZE=example gives_answer examples/minimal

    local run=(plait run "$shapes/model.tflite" -i request.bin --backends example --set)
    altered_plugin later/example.so 's/= PLAIT_ABI_MAJOR/= 2/'
    refuses 'built for plugin ABI 2, and this is 1' "${run[@]}" plugin_path="$work/later"
    altered_plugin stray/example.so 's/plait_plugin_v1/something_else/'
    refuses 'is no plait plugin' "${run[@]}" plugin_path="$work/stray"
}

onert_program_links_and_runs() {
    $CC -I"$tree/include/nnfw" examples/nnfw/run.c -L"$tree/lib" -Wl,-rpath,"$tree/lib" -lonert -o onert
    says 'output 0: 24 bytes' ./onert "$shapes/model.tflite"
}

# The stand-in doubles what it dequantises, so its work shows in the answer.
plugin_path_replaces_a_bundled_plugin() {
    local cpu
    cpu=$(find "$tree/lib/plait" -name x86.so -o -name neon.so)
    cpu=$(basename "$cpu" .so)
    altered_plugin "vendor/$cpu.so" "s/\"example\"/\"$cpu\"/; s/= quant->scale/= 2 * quant->scale/"
    PLAIT_PLUGIN_PATH=$work/vendor examples/minimal "$shapes/model.tflite" <request.bin >doubled.bin
    paste <(od -An -v -tf4 -w4 answer.bin) <(od -An -v -tf4 -w4 doubled.bin) |
        awk '{ sum += $2 } (2 * $1 - $2) ^ 2 > 1e-10 { exit 1 } END { if (sum < 1.9) exit 1 }'
}

manual_and_completion_know_the_options() {
    says '--budget SECONDS' man --warnings -l "$tree/share/man/man1/plait.1"
    [[ -z $(man --warnings -l "$tree/share/man/man1/plait.1" 2>&1 >/dev/null | tee -a /dev/stderr) ]]
    # shellcheck source=/dev/null
    source "$tree/share/bash-completion/completions/plait"
    COMP_WORDS=(plait b) COMP_CWORD=1 && _plait plait b
    [[ ${COMPREPLY[*]} == 'backends bench' ]]
    COMP_WORDS=(plait bench --pr) COMP_CWORD=2 && _plait plait --pr
    [[ ${COMPREPLY[*]} == --profile ]]
}

examples_in_the_manual_run() {
    "$checkout/tests/install/manual.sh" "$tree"
}

published_models_run() {
    local photos=$shared/models/images lyra=$shared/models/lyra_encoder_mixed model
    for model in mobilenet_v2_i8 mobilenet_v1_025_f32; do
        says macaw examples/classify "$shared/models/$model/model.tflite" "$photos"/{parrot.jpg,imagenet_labels.txt}
    done

    model=$shared/models/mobilenet_v2_i8
    plait run "$model/model.tflite" -i "$model/input_0.npy" -o mobilenet
    elements "$model/input_0.npy" | examples/static "$model/model.tflite" | cmp - <(elements mobilenet/output_0.npy)

    # The state makes the same frame give another result the second time.
    plait run "$lyra/model.tflite" -i "$lyra/input_0.npy" -o lyra
    cat <(elements "$lyra/input_0.npy") <(elements "$lyra/input_0.npy") | examples/stream "$lyra/model.tflite" >frames
    [[ $(uniq frames | wc -l) == 2 ]]
    paste <(head -1 frames | tr ' ' '\n') <(elements lyra/output_0.npy | od -An -v -tf4 -w4) |
        awk '($1 - $2) ^ 2 > 1e-10 * $2 ^ 2 { exit 1 }'
}

plugin_supplies_a_published_custom_operator() {
    local run=(examples/minimal "$shared/formats/nnpackage/FillFrom")
    head -c 40 /dev/zero >zeros.bin
    refuses 'no backend can run FillFrom' "${run[@]}" <zeros.bin
    PLAIT_PLUGIN_PATH=$work/examples/plugin PLAIT_BACKENDS=example "${run[@]}" <zeros.bin >filled.bin
    [[ $(od -An -v -tf4 filled.bin | xargs) == '0 0 0 1.1 1.1 1.1 1.1 1.1 1.1 1.1' ]]
}

# A header that cannot be read stands for one that is missing. The CPU plugin is left out for time.
archive_builds_without_opencl() {
    $MAKE -s -C "$checkout" dist DIST="$work/plait.tar.gz"
    mkdir -p source hidden/CL
    tar -xf plait.tar.gz -C source --strip-components=1
    echo '#error there is no OpenCL' >hidden/CL/cl.h
    MAKEFLAGS=-sj2 says 'Leaving out the acl_cl plugin' make -C source install \
        CPPFLAGS="-I$work/hidden" CFLAGS=-O0 CPU_PLUGINS= PREFIX="$work/lean"
    [[ $(ls lean/lib/plait) == reference.so ]]
    says star lean/bin/plait run "$shapes/model.tflite" -i "$shapes/sample.png" --labels "$shapes/labels.txt"
}

uninstall_leaves_no_file() {
    $MAKE -s -C "$checkout" uninstall PREFIX="$tree"
    [[ -z $(find "$tree" ! -type d | tee -a /dev/stderr) ]]
}

checks=(installs_and_moves libraries_export_only_public_names each_header_stands_alone_in_c_and_cxx
    litert_headers_compile examples_build_with_pkg_config examples_build_with_cmake
    minimal_example_is_also_cxx static_programs_need_no_tree plugin_builds_outside_and_runs_a_model
    older_plugin_loads_and_others_are_explained plugin_path_replaces_a_bundled_plugin
    onert_program_links_and_runs manual_and_completion_know_the_options examples_in_the_manual_run)
if [[ -d $shared/models ]]; then
    checks+=(published_models_run plugin_supplies_a_published_custom_operator)
else
    echo "SKIPPED: there are no published models in $shared"
fi
if [[ -e .git ]]; then
    checks+=(archive_builds_without_opencl)
fi
checks+=(uninstall_leaves_no_file)

cd "$work" || exit
failed=0
for check in "${checks[@]}"; do
    # As a condition, the subshell would not stop at a command that fails.
    (set -ex && "$check") >log 2>&1
    status=$?
    if ((status == 0)); then
        echo "ok   $check"
    else
        echo "FAIL $check" && tail -n 30 log
        ((failed += 1))
    fi
done
echo "$((${#checks[@]} - failed)) passed, $failed failed"
((failed == 0))
