#!/usr/bin/env bash
# Writes the fuzzer's first inputs into the current folder. Its argument is tests/data.
set -euo pipefail
for file in "$1"/gcov/*/gcno/util.gcno; do
    cat "$file" "${file%/gcno/*}/rank0/util.gcda" >"$(basename "${file%/gcno/*}")"
done
