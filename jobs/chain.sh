#!/usr/bin/env bash
# Submits the jobs that record a program, check or import its traces, and analyze them. Each starts
# when the one before has succeeded, and is cancelled if that fails. Prints the job ids.
# Usage: jobs/chain.sh PROGRAM [ARGUMENTS]
#        jobs/chain.sh --traces INPUT...      for traces that exist already
set -euo pipefail

# Edit these, or set them in the environment. The .sbatch files beside this one have the rest.
export STORE=${STORE:-store} RESULT=${RESULT:-hpcmem-database}
application_tasks=${APPLICATION_TASKS:-64}
analysis_tasks=${ANALYSIS_TASKS:-512}

previous=
submit() {
    local script=$1 tasks=$2 answer
    shift 2
    answer=$(sbatch --parsable --ntasks="$tasks" --kill-on-invalid-dep=yes \
        ${previous:+"--dependency=afterok:$previous"} "$(dirname "$0")/$script.sbatch" "$@")
    previous=${answer%%;*}
    echo "$script $previous"
}

if [[ ${1-} == --traces && $# -gt 1 ]]; then
    submit import "$analysis_tasks" "${@:2}"
elif [[ ${1--} != -* ]]; then
    submit record "$application_tasks" "$@"
    submit import "$application_tasks" "$STORE"
else
    echo "usage: $0 PROGRAM [ARGUMENTS], or $0 --traces INPUT..." >&2
    exit 2
fi
submit analyze "$analysis_tasks" "$STORE"
