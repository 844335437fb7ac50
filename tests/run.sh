#!/usr/bin/env bash
# Installs what is missing, builds with warnings as errors, lints, and runs every test.
# Usage: tests/run.sh [--quick]
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ $* != "" && $* != --quick ]]; then
    echo "usage: tests/run.sh [--quick]" >&2
    exit 2
fi

# One more than there are cores, because tests often wait for a launcher or a daemon.
run_tests() {
    (cd "$1" && ctest --output-on-failure --no-tests=error --parallel $(($(nproc) + 1)) "${@:2}")
}

jobs/setup.sh --tests -DHPCMEM_WERROR=ON
tests/lint.sh "$@"
if [[ $* == --quick ]]; then
    run_tests build --label-regex quick
    exit
fi
run_tests build

echo "tests: building with the sanitizers, and against parallel HDF5" >&2
cmake -S . -B build/sanitized -DHPCMEM_SANITIZE=ON -DHPCMEM_WERROR=ON -DHDF5_PREFER_PARALLEL=ON \
    >/dev/null
cmake --build build/sanitized --parallel "$(nproc)" >/dev/null
HPCMEM_OTHER_BUILD=$PWD/build/hpcmem run_tests build/sanitized
