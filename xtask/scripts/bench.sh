#!/bin/sh
# run [--out FILE] [FILTER...]   times warpfold beside CUB, into benchmarks.csv by default
# run sweep [FILTER...]          times other tunings
here=$(dirname "$0")
case "$1" in
    sweep) exec "$here/warpfold-bench" "$@" ;;
    compare) shift ;;
esac
case " $*" in
    *" --out"*) ;;
    *) set -- --out benchmarks.csv "$@" ;;
esac
exec "$here/warpfold-bench" compare --peer "$here/peer" "$@"
