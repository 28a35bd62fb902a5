#!/bin/sh
# run [--out FILE] [FILTER...]   times warpfold beside CUB, into benchmarks.csv by default
# run sweep [FILTER...]          times other tunings
# run runtime                    times pools, graphs, lengths on the device, and copies beside work
# run examples                   times two of the examples beside CUB, in a bundle made for that
here=$(dirname "$0")
case "$1" in
    sweep | runtime) exec "$here/warpfold-bench" "$@" ;;
    examples) exec "$here/warpfold-bench" "$@" --peer "$here/examples-peer" ;;
    compare) shift ;;
esac
case " $*" in
    *" --out"*) ;;
    *) set -- --out benchmarks.csv "$@" ;;
esac
exec "$here/warpfold-bench" compare --peer "$here/peer" "$@"
