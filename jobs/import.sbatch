#!/bin/bash
# Converts traces, profiles or logs into a store. Shortly before the time limit it finishes its
# open parts and requeues itself, and then goes on from them.
#
# Sizing: a task converts 25 to 70 MB of drmemtrace zip a second. More tasks than there are files
# and zip members stay idle.
#SBATCH --job-name=hpcmem-import
#SBATCH --ntasks=64
#SBATCH --mem-per-cpu=1G
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# Edit these, or give inputs and options as arguments: STORE=... sbatch import.sbatch traces
store=${STORE:-store}
(($# > 0)) || set -- traces
read -ra launcher <<<"${LAUNCHER:-srun --mpi=pmix --kill-on-bad-exit}" # or mpirun
most_requeues=10

# `hpcmem record` writes a store itself, which needs only to be checked.
if [[ $* == "$store" ]]; then
    exec "${launcher[@]}" hpcmem info --verify "$store"
fi

"${launcher[@]}" hpcmem import ${SLURM_RESTART_COUNT:+--force} -o "$store" "$@" &
step=$!
warned=0
trap 'warned=1; kill -USR1 $step' USR1
status=0
wait $step || status=$?
if ((warned)); then
    # The signal ended only the waiting.
    wait $step && exit 0
    status=1
    ((${SLURM_RESTART_COUNT:-0} >= most_requeues)) || scontrol requeue "$SLURM_JOB_ID"
fi
# srun can report success for tasks that it failed to start.
[[ -d $store ]] || exit $((status ? status : 1))
exit $status
