#!/usr/bin/env bash
# Breaks one of three ranks in each way. The job must fail rather than hang, and leave a checkpoint
# from which fewer ranks reach the result of one unbroken process.
# Usage: failures.sh MPIEXEC TEST_PROGRAM
set -euo pipefail

mpiexec=$1 program=$2
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Takes the way to fail, the words that the job must print, and the number of ranks to resume on.
check() {
  export GRADUS_TEST_CHECKPOINT=$folder/$1
  if GRADUS_TEST_FAILURE=$1 "$mpiexec" -n 3 "$program" '[break]' >"$folder/log" 2>&1 ||
    ! grep -q "$2" "$folder/log"; then
    echo "'$1' should have failed the job with '$2':"
    cat "$folder/log"
    exit 1
  fi
  "$mpiexec" -n "$3" "$program" '[resume]'
}

check throw "out of luck" 2
check exit "but rank 1 finishes" 1
check kill "signal 9" 2
