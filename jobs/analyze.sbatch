#!/bin/bash
# Analyzes a store on 512 ranks.
#
# Sizing: `hpcmem info STORE` counts the references, and a task scans 20 to 100 million a second.
# It needs about 100 MiB, 500 bytes per distinct instruction of a process, and its share of 10 to
# 20 bytes per touched cache line. With reuse or sharing, add 150 bytes per line of the largest
# thread. hpcmem stays within --mem-per-cpu, or says how much it needs.
#SBATCH --job-name=hpcmem-analyze
#SBATCH --ntasks=512
#SBATCH --mem-per-cpu=1G
#SBATCH --time=0:30:00
#SBATCH --open-mode=append
set -euo pipefail

# Edit these, or give inputs and options as arguments: RESULT=... sbatch analyze.sbatch -a all store
result=${RESULT:-hpcmem-database}
(($# > 0)) || set -- store
read -ra launcher <<<"${LAUNCHER:-srun --mpi=pmix --kill-on-bad-exit}" # or mpirun

exec "${launcher[@]}" hpcmem --stats -o "$result" "$@"
