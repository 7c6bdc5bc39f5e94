#!/bin/sh
# Prints how many cases a search needs to find a known bug, for seeds 1 to 10.
# The arguments name the package as for go test:
#   ./hunt.sh ./redsync
#   ./hunt.sh -modfile redsync-v4.0.3.mod -tags redsync403 ./oldredsync
#   HUNT=TestHunt/wall-clock ./hunt.sh ./company
set -e
cd "$(dirname "$0")"
log=$(mktemp)
trap 'rm -f "$log"' EXIT
for seed in 1 2 3 4 5 6 7 8 9 10; do
	go test "$@" -timeout 0 -run "${HUNT:-TestHunt}" -v -failfast -hunt -scratch -rapid.seed="$seed" >"$log" || true
	echo "seed $seed: $(grep -o '[0-9]* cases on' "$log" | cut -d' ' -f1) cases," \
		"$(grep -v '^locksim:' "$log" | grep -o 'broken promise [^ ]*' || echo 'nothing found:') $(grep -c '{kind:' "$log") faults"
done
