#!/bin/sh
# Prints how many cases a search needs to find a known bug, for seeds 1 to 10.
# The arguments name the package as for go test:
#   ./hunt.sh ./redsync
#   ./hunt.sh -modfile redsync-v4.0.3.mod -tags redsync403 ./oldredsync
set -e
cd "$(dirname "$0")"
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
go test -c -o "$dir/hunt.test" "$@"
for seed in 1 2 3 4 5 6 7 8 9 10; do
	mkdir "$dir/$seed"
	cd "$dir/$seed"
	../hunt.test -test.run TestHunt -test.v -test.failfast -hunt -rapid.seed="$seed" >log 2>errors || true
	grep -v '^locksim: TestHunt: broken promise' errors >&2 || true
	echo "seed $seed: $(grep -o '[0-9]* cases on' log | cut -d' ' -f1) cases," \
		"$(grep -o 'broken promise [^ ]*' log || echo 'nothing found:') $(grep -c '{kind:' log) faults"
done
