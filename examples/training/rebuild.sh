#!/bin/sh
# Build a shipped knowledge base again. docs/acoustic-model.md describes the inputs.
#   sh examples/training/rebuild.sh english DATA SYNTHETIC OUT [options of `spellplan train`]
#   sh examples/training/rebuild.sh paper DATA "" OUT [options of `spellplan learn`]
# After an interruption, run the same command again: training resumes from OUT.work.
set -eu
name=$1 data=$2 synthetic=$3 out=$4
shift 4
if [ "$name" = paper ]; then  # from strings of E1 alone, as in the paper
  scratch=$(mktemp -d)
  trap 'rm -r "$scratch"' EXIT
  python "$(dirname "$0")/splice_e1.py" "$data/an4/train-times.tsv" "$scratch"
  spellplan learn "$scratch/train.tsv" --knowledge paper --unweighted -o "$out" "$@"
  exit
fi
spellplan train "$data" --synthetic "$synthetic" --work "$out.work" -o "$out.work/model" --force "$@"
# The rules need real spelling, where the fine cues are true.
spellplan learn --knowledge "$out.work/model" --noise "$data/noise/train" -o "$out" --effort 0.4 \
  --weights 14,4,7,2,4,2 "$data/an4/train.tsv" "$data/an4/train-words.tsv" "$data/an4/train-e1.tsv" \
  "$data/commands/train.tsv" "$data/commands/train-words.tsv" "$synthetic/train.tsv"
