#!/bin/sh
# Runs every example. Arguments go to go test.
# One binary cannot hold two versions of a library, so each old one has a module file of its own.
# The guide builds locksim in a process of its own, which the test cache cannot see.
set -e
cd "$(dirname "$0")"
go test -count=1 "$@" ./...
go test -count=1 -modfile redsync-v4.0.3.mod -tags redsync403 "$@" ./oldredsync
go test -count=1 -modfile redsync-v4.0.4.mod -tags redsync404 "$@" ./oldredsync
go test -count=1 -modfile go-redis-v9.7.3.mod "$@" ./goredis
