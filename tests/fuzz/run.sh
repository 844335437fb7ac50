#!/usr/bin/env bash
# Builds the fuzz targets with Clang, and runs the named ones, or all, for five minutes each.
# Usage: [FUZZ_SECONDS=N] tests/fuzz/run.sh [TARGET...]
# An input that fails is written to findings/TARGET/ beside its target, where the tests replay it.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=$PWD/build/fuzz
data=$PWD/tests/data

CC=clang cmake -S . -B "$build" -DHPCMEM_SANITIZE=ON -DHPCMEM_FUZZ=ON >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target fuzz hpcmem >/dev/null

# Copies real files of the target's format into the current folder.
gather_seeds() {
    if [[ -x $home/seeds_$1.sh ]]; then
        "$home/seeds_$1.sh" "$data"
        return
    fi
    case $1 in
    binary) cp "$data"/drmemtrace/bin/* . ;;
    drmemtrace)
        cp "$data"/drmemtrace/chase_filtered_zip/trace/*.trace.* .
        gzip -dc "$data"/drmemtrace/spmv_gz/trace/*.trace.gz | sed -n 1,40p >plain
        gzip -k plain && lz4 -q plain plain.lz4 && zstd -q plain
        ;;
    function_list) cp "$data"/drmemtrace/edges_zip/raw/funclist.log . ;;
    modules_log) cp "$data"/drmemtrace/edges_zip/raw/modules.log . ;;
    result)
        "$build/hpcmem" -q -o .result "$data/version-2/recorded"
        cp .result/experiment.csv "$data"/fuzz-seeds/result.* .
        ;;
    structure) "$build/hpcmem" struct "$data/drmemtrace/bin/falseshare" >seed.xml ;;
    topology) lstopo-no-graphics -i 'pack:1 numa:1 l3:1 l2:2 l1d:1 l1i:1 core:1 pu:1' seed.xml ;;
    old_store | path_store | profile | store) printf '\0%64s' '' >recorded && printf '\1%64s' '' >imported ;;
    *) cp "$data/fuzz-seeds/$1".* . ;;
    esac
    rm -rf .result
}

targets=("$@")
((${#targets[@]} > 0)) || mapfile -t targets < <(grep -oP '\(\K\w+' "$build/tests/fuzz/targets.def")
status=0
for target in "${targets[@]}"; do
    source=$(grep -rl --include='*.c' "^void fuzz_$target(" "$PWD/tests") ||
        { echo "fuzz: there is no target $target" >&2 && exit 2; }
    home=${source%/*}
    corpus=$build/corpus/$target
    if [[ ! -d $corpus ]]; then
        mkdir -p "$corpus"
        (cd "$corpus" && gather_seeds "$target")
    fi
    mkdir -p "$home/findings/$target"
    FUZZ_TARGET=$target "$build/tests/fuzz/fuzz" "$corpus" -max_total_time="${FUZZ_SECONDS-300}" \
        -timeout=10 -close_fd_mask=3 -artifact_prefix="$home/findings/$target/" \
        2>"$build/$target.log" || status=1
    echo "$target: $(grep -E '^(Done|SUMMARY)' "$build/$target.log")"
done
exit $status
