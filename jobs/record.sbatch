#!/bin/bash
# Records an MPI application into a store, one part per rank.
#
# Sizing: the application's own tasks and memory, and 64 MiB more per rank. Allow a tenth more
# than its usual time, and up to 300 MB of disk per rank for a run of an hour.
#SBATCH --job-name=hpcmem-record
#SBATCH --ntasks=64
#SBATCH --time=2:00:00
#SBATCH --open-mode=append
set -euo pipefail

# Edit these, or give the program as arguments: STORE=... sbatch record.sbatch ./solver input
store=${STORE:-store}
(($# > 0)) || set -- ./solver
read -ra launcher <<<"${LAUNCHER:-srun --mpi=pmix --kill-on-bad-exit}" # or mpirun

# A requeued job replaces the parts of its earlier attempt.
exec "${launcher[@]}" hpcmem record ${SLURM_RESTART_COUNT:+--force} -o "$store" -- "$@"
