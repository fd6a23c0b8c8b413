#!/usr/bin/env bash
# Runs each fuzzer from its seeds. New inputs gather in CORPUS, and failing ones beside the fuzzers.
# Usage: tests/fuzz/run.sh FUZZERS CORPUS LIBFUZZER_OPTION...
set -euo pipefail
fuzzers=$1
corpus=$2
shift 2

for seeds in "$(dirname "$0")"/seeds/*; do
  name=$(basename "$seeds")
  log=$fuzzers/$name.log
  mkdir -p "$corpus/$name"
  if ! "$fuzzers/${name}_fuzz" -timeout=25 -artifact_prefix="$fuzzers/$name-" "$@" \
    "$corpus/$name" "$seeds" >"$log" 2>&1; then
    tail -n 60 "$log"
    exit 1
  fi
  echo "$name: $(tail -n 1 "$log")"
done
