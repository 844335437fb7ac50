#!/bin/bash
# Merges the gcov profiles that the ranks of a run left, into a result with merged .gcda files and
# an lcov file. The run gives each rank its own folder:
#     srun sh -c 'GCOV_PREFIX=profiles/rank$SLURM_PROCID build/solver'
#
# Sizing: a task merges 30 to 70 MB of .gcda files a second. Its memory follows the size of the
# program, at about 1.5 kB per source line, and not the number of profiles.
#SBATCH --job-name=hpcmem-gcov
#SBATCH --ntasks=16
#SBATCH --mem-per-cpu=2G
#SBATCH --time=0:30:00
#SBATCH --open-mode=append
set -euo pipefail

# Edit these: the folder of the .gcno files, and that of the profiles. Or give them as arguments.
result=${RESULT:-hpcmem-database}
(($# > 0)) || set -- build profiles
read -ra launcher <<<"${LAUNCHER:-srun --mpi=pmix --kill-on-bad-exit}" # or mpirun

exec "${launcher[@]}" hpcmem -M stats -f xml,csv,txt,html,gcda,lcov -o "$result" "$@"
