#!/bin/sh
# Runs warpfold's suite on the GPU, with the portable and the tuned PTX. Arguments go to the test binary.
# With --sanitize first, it runs the `sanitized::` tests, or those that the arguments name, under compute-sanitizer.
suite="$(dirname "$0")/suite"
backends="cuda-sm_75 cuda-sm_90"
tools="memcheck racecheck initcheck synccheck"
failed=
# `cargo xtask test-gpu --sanitize` sets this.
sanitize=

run_plainly() {
    for backend in $backends; do
        echo "== $backend"
        WARPFOLD_BACKEND=$backend "$suite" --include-ignored "$@" || failed="$failed $backend"
    done
}

# Sanitized kernels are slow, so every tool and backend runs at once, each into a log of its own.
# Each runs one test at a time: with several host threads, version 2025.3 loses track of launches and of uploaded bytes.
run_sanitized() {
    if ! sanitizer=$(PATH=$PATH:/usr/local/cuda/bin && command -v compute-sanitizer); then
        echo "error: compute-sanitizer is neither on PATH nor in /usr/local/cuda/bin. The CUDA toolkit has it." >&2
        exit 1
    fi
    [ $# -gt 0 ] || set -- sanitized::
    logs=$(mktemp -d) || exit 1
    trap 'rm -r "$logs"' EXIT
    # Jobs in the background ignore Ctrl-C. What they have said so far is still worth showing.
    trap 'kill $jobs 2>/dev/null' HUP INT TERM
    jobs=
    for backend in $backends; do
        for tool in $tools; do
            WARPFOLD_BACKEND=$backend "$sanitizer" --tool "$tool" --error-exitcode 1 \
                "$suite" --include-ignored --test-threads=1 "$@" >"$logs/$backend-$tool" 2>&1 &
            jobs="$jobs $!"
        done
    done

    set -- $jobs
    for backend in $backends; do
        for tool in $tools; do
            wait "$1" && is_clean "$logs/$backend-$tool" || failed="$failed $backend/$tool"
            shift
            echo "== $backend $tool"
            cat "$logs/$backend-$tool"
        done
    done
}

# The exit status shows neither racecheck's warnings nor a filter that matches nothing.
is_clean() {
    if ! grep -q '^test result: ok\. [1-9]' "$1"; then
        echo "error: no test ran" >>"$1"
        return 1
    fi
    said=$(grep -o '========= .*' "$1" | grep -v '^========= COMPUTE-SANITIZER$')
    [ -n "$said" ] && ! echo "$said" | grep -qvE '^========= (ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards)'
}

if [ "${1-}" = --sanitize ]; then
    shift
    sanitize=yes
fi
if [ -n "$sanitize" ]; then
    run_sanitized "$@"
else
    run_plainly "$@"
fi
if [ -n "$failed" ]; then
    echo "error: the suite failed on$failed" >&2
    exit 1
fi
