#!/bin/sh
# Brightens a tree of images as a Slurm job array. Usage: sbatch slurm-array.sh FOLDER OUT_DIR
# To resume, submit the whole array again.
#SBATCH --array=1-8
#SBATCH --output=shard-%a.log
exec cudakit brighten-image "$1" -r --out-dir "$2" --skip-existing \
  --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --json >"shard-$SLURM_ARRAY_TASK_ID.json"
