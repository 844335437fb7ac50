#!/usr/bin/env bash
# Formatting and static checks. Needs a configured build/ with the tests on.
set -euo pipefail
cd "$(dirname "$0")/.."

sources() {
    find src tests jobs -path tests/data -prune -o -name "$1" -print0
}

# The distribution's Python has the checkers, whatever else is first on the PATH.
python=python3
[[ -x /usr/bin/python3 ]] && python=/usr/bin/python3

echo "lint: clang-format, shellcheck, flake8, mypy, clang-tidy" >&2
sources '*.[ch]' | xargs -0 clang-format --dry-run --Werror
sources '*.sh' | xargs -0 shellcheck .ci/run jobs/*.sbatch jobs/packaging/*.bash
"$python" -m flake8 --max-line-length 100 --extend-ignore E203 tests jobs
"$python" -m mypy --strict --no-error-summary --cache-dir build/mypy tests/benchmark
sources '*.c' | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build --quiet \
    2> >(grep -v 'warnings\? generated' >&2)
