#!/usr/bin/env bash
# Installs what hpcmem needs and is missing, then builds it into build/.
# Usage: jobs/setup.sh [--tests | --aarch64] [CMAKE OPTIONS]
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(gcc libc6-dev make cmake openmpi-bin libopenmpi-dev libhdf5-dev libxml2-dev libdw-dev
    libelf-dev libiberty-dev libzydis-dev libcapstone-dev libdeflate-dev libisal-dev liblz4-dev
    libzstd-dev libzip-dev libunistring-dev libhwloc-dev valgrind)
programs=(cc make cmake mpirun valgrind)
tests=OFF
if [[ ${1-} == --tests || ${1-} == --aarch64 ]]; then
    # Only tests/aarch64.sh needs these.
    [[ $1 == --tests ]] || packages+=(mmdebstrap g++-aarch64-linux-gnu gfortran-aarch64-linux-gnu)
    shift
    tests=ON
    packages+=(libcunit1-dev libhdf5-openmpi-dev g++ gfortran clang lld llvm binutils libxml2-utils lz4
        zstd hdf5-tools python3 python3-h5py clang-format clang-tidy shellcheck flake8 mypy lcov
        linux-perf python3-yaml python3-selenium chromium chromium-driver slurmctld slurmd
        slurm-client munge mpich libmpich-dev dpkg-dev file git groff-base environment-modules
        xz-utils libjemalloc2 libomp-dev libucx0 hwloc-nox qemu-user gcc-aarch64-linux-gnu
        libc6-dev-arm64-cross)
    programs+=(g++ gfortran clang ld.lld llvm-dwp objcopy xmllint lz4 zstd h5dump python3 clang-format
        clang-tidy shellcheck genhtml chromedriver sbatch mpicc.mpich git groff npm)
    # Other makers' packages of Node.js include npm, and conflict with Debian's.
    command -v npm >/dev/null || packages+=(npm)
fi

fail() {
    echo "setup: $*" >&2
    exit 1
}

install_debian_packages() {
    local missing=() package as_root=()
    for package in "${packages[@]}"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null ||
            fail "packages are missing and there is no sudo; as root: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "setup: installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null ||
        fail "cannot install the packages; hpcmem needs Debian 12 or Ubuntu 24.04, or later"
}

# CMake names any library that is missing.
check_programs() {
    local missing=() program
    for program in "${programs[@]}"; do
        command -v "$program" >/dev/null || missing+=("$program")
    done
    ((${#missing[@]} == 0)) || fail "missing: ${missing[*]}; doc/install.md lists what to install"
}

if command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; then
    install_debian_packages
fi
check_programs
echo "setup: building into build/" >&2
cmake -S . -B build -DHPCMEM_TESTS=$tests "$@" >/dev/null
cmake --build build --parallel "$(nproc)" >/dev/null
