#!/usr/bin/env bash
# Builds hpcmem, traces a small program, and analyzes the trace on two ranks.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs/setup.sh

show() {
    echo "\$ $*" >&2
    "$@"
}

mkdir -p build/demo
show cc -O2 -g -o build/demo/matrix jobs/examples/matrix.c
show build/hpcmem record --force -o build/demo/trace -- build/demo/matrix
echo "\$ mpirun -n 2 build/hpcmem --force -o build/demo/result build/demo/trace" >&2
jobs/one-machine.sh mpirun -n 2 build/hpcmem --force -o build/demo/result build/demo/trace
