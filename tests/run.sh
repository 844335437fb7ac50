#!/usr/bin/env bash
# Installs what is missing, builds with warnings as errors, lints, and runs every test.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs/setup.sh --tests -DHPCMEM_WERROR=ON
tests/lint.sh

echo "tests: building against parallel HDF5 too" >&2
cmake -S . -B build/parallel-hdf5 -DHPCMEM_TESTS=OFF -DHPCMEM_WERROR=ON -DHDF5_PREFER_PARALLEL=ON \
    -DCMAKE_BUILD_TYPE=Debug >/dev/null
cmake --build build/parallel-hdf5 --parallel "$(nproc)" >/dev/null

cd build
HPCMEM_OTHER_BUILD=$PWD/parallel-hdf5/hpcmem ctest --output-on-failure --parallel "$(nproc)"
