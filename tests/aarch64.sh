#!/usr/bin/env bash
# Cross-builds hpcmem for AArch64, and tests it under qemu. It installs what is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

libraries=(libc6-dev libstdc++6 libgomp1 libgfortran5 libopenmpi-dev libhdf5-dev libxml2-dev libdw-dev
    libelf-dev libiberty-dev libzydis-dev libcapstone-dev libdeflate-dev libisal-dev liblz4-dev
    libzstd-dev libzip-dev libunistring-dev libhwloc-dev libcunit1-dev)
export HPCMEM_AARCH64_ROOT=$PWD/build/aarch64-root
export HPCMEM_AARCH64=$PWD/build/aarch64/hpcmem

# Debian's packages of MPI for two architectures conflict, so these are only unpacked, into a folder.
unpack_libraries() {
    local unfinished=$HPCMEM_AARCH64_ROOT.unfinished release link
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    echo "aarch64: unpacking Debian's packages" >&2
    rm -rf "$unfinished"
    mmdebstrap --quiet --variant=extract --architectures=arm64 --include="${libraries[*]}" \
        "$release" "$unfinished"
    # An absolute link would lead to this machine's files.
    while IFS= read -rd '' link; do
        ln -sfnr "$unfinished$(readlink "$link")" "$link"
    done < <(find "$unfinished"/{lib,usr/lib} -lname '/*' -print0)
    mv "$unfinished" "$HPCMEM_AARCH64_ROOT"
}

jobs/setup.sh --aarch64 -DHPCMEM_WERROR=ON
[[ -d $HPCMEM_AARCH64_ROOT ]] || unpack_libraries
echo "aarch64: building into build/aarch64" >&2
cmake -S . -B build/aarch64 -DCMAKE_TOOLCHAIN_FILE="$PWD/tests/aarch64.cmake" -DHPCMEM_WERROR=ON \
    >/dev/null
cmake --build build/aarch64 --parallel "$(nproc)" --target hpcmem unit_tests >/dev/null
ctest --test-dir build/aarch64 --output-on-failure --tests-regex '^unit$'
HPCMEM=$PWD/build/hpcmem jobs/one-machine.sh /usr/bin/python3 -B tests/system/run_file.py \
    tests/system/test_aarch64.py
