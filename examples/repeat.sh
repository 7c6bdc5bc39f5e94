#!/bin/sh
# Runs 1,000 cases of each library twice, in two processes at once, and compares their digests.
# Arguments name the packages; the default is all of them.
set -e
cd "$(dirname "$0")"
[ $# -gt 0 ] || set -- ./*/
for package; do
	if grep -qs 'expect\.Repeatable(' "$package"/*_test.go; then
		GOMAXPROCS=1 go test "$package" -count=1 -timeout 0 -run Repeat -repeat 1000
	fi
done
