#!/usr/bin/env bash
# Writes the fuzzer's first inputs into the current folder. Its argument is tests/data.
set -euo pipefail
for file in "$1"/gc/*; do
    gzip -dcf "$file" | sed -n 1,150p >"${file##*/}.head"
    gzip -dcf "$file" | tail -n 120 >"${file##*/}.tail"
done
