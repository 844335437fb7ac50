#!/usr/bin/env bash
# Formatting and static checks. Needs a configured build/ with the tests on.
# With --quick, clang-tidy sees only the .c files that differ from the last commit.
set -euo pipefail
cd "$(dirname "$0")/.."
eslint_version=8.57.1

sources() {
    find src tests jobs -path tests/data -prune -o -name "$1" -print0
}

# The tests of a feature that src/ lacks are not built, and cannot be.
files_to_tidy() {
    local file
    sources '*.c' | while IFS= read -rd '' file; do
        [[ $file =~ ^tests/(features/[^/]+) && ! -d src/${BASH_REMATCH[1]} ]] ||
            printf '%s\0' "$file"
    done
}

# No build of this machine has the code for AArch64.
tidy() {
    local command=(clang-tidy --quiet "$1" -p build)
    [[ $1 != */aarch64/* ]] ||
        command=(clang-tidy --quiet "$1" -- --target=aarch64-linux-gnu -std=c11 -D_GNU_SOURCE -Isrc)
    "${command[@]}"
}
export -f tidy

only_changed() {
    grep -zFxf <(git diff --name-only HEAD && git ls-files --others --exclude-standard) || true
}

# The scripts of a page share one scope, so they are checked as the build has joined them.
lint_javascript() {
    local page folder=build/eslint-$eslint_version
    [[ -x $folder/node_modules/.bin/eslint ]] ||
        npm install --prefix "$folder" --loglevel=error --no-audit --no-fund --ignore-scripts \
            "eslint@$eslint_version" >/dev/null
    for page in report diff; do
        sed '1,/<script type="module">/d; /<\/script>/,$d' "build/src/$page.html" >"build/$page.js"
    done
    "$folder/node_modules/.bin/eslint" --no-eslintrc --config tests/eslint.yaml build/{report,diff}.js \
        tests/system/*.js
}

# The distribution's Python has the checkers, whatever else is first on the PATH.
python=python3
[[ -x /usr/bin/python3 ]] && python=/usr/bin/python3
choose='cat'
[[ ${1-} == --quick ]] && choose=only_changed

echo "lint: clang-format, shellcheck, flake8, mypy, eslint, clang-tidy" >&2
sources '*.[ch]' | xargs -0 clang-format --dry-run --Werror
sources '*.sh' | xargs -0 shellcheck .ci/run jobs/*.sbatch jobs/packaging/*.bash
"$python" -m flake8 --max-line-length 100 --extend-ignore E203 tests jobs
"$python" -m mypy --strict --no-error-summary --cache-dir build/mypy tests/benchmark
lint_javascript
files_to_tidy | "$choose" | xargs -0 -r -n 1 -P "$(nproc)" bash -c 'tidy "$@"' - \
    2> >(grep -v 'warnings\? generated' >&2)
