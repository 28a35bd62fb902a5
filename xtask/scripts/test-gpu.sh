#!/bin/sh
# Runs warpfold's suite on the GPU, with the portable and the tuned PTX. Arguments go to the test binary.
failed=
for backend in cuda-sm_75 cuda-sm_90; do
    echo "== $backend"
    WARPFOLD_BACKEND=$backend "$(dirname "$0")/suite" --include-ignored "$@" || failed="$failed $backend"
done
if [ -n "$failed" ]; then
    echo "error: the suite failed on$failed" >&2
    exit 1
fi
