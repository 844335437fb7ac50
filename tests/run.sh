#!/usr/bin/env bash
# Installs what is missing, builds with warnings as errors, lints, and runs every test.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs/setup.sh --tests -DHPCMEM_WERROR=ON
tests/lint.sh

echo "tests: building with the sanitizers, and against parallel HDF5" >&2
cmake -S . -B build/sanitized -DHPCMEM_SANITIZE=ON -DHPCMEM_WERROR=ON -DHDF5_PREFER_PARALLEL=ON \
    >/dev/null
cmake --build build/sanitized --parallel "$(nproc)" >/dev/null

run_tests() {
    (cd "$1" && ctest --output-on-failure --parallel "$(nproc)")
}
run_tests build
HPCMEM_OTHER_BUILD=$PWD/build/hpcmem run_tests build/sanitized
