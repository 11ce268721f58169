#!/bin/bash
# sbatch slurm.sbatch SCENARIO PROFILE: runs a scenario of two nodes on real NICs, and compares it with its simulation.
# The ranks meet through a file in the current folder, so both nodes must see that folder, and verbcheck.
#SBATCH --job-name=verbcheck
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=2
#SBATCH --time=10
set -euo pipefail
scenario=${1:?name a scenario} profile=${2:?name a profile}

srun verbcheck run "$scenario" --profile "$profile" --backend verbs --json "measured-$SLURM_JOB_ID.json"
verbcheck run "$scenario" --profile "$profile" --json "simulated-$SLURM_JOB_ID.json"
verbcheck compare "measured-$SLURM_JOB_ID.json" "simulated-$SLURM_JOB_ID.json"
