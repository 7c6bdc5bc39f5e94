#!/bin/sh
# Runs every example. Arguments go to go test.
# One binary cannot hold two versions of redsync, so each old one has a module file of its own.
set -e
cd "$(dirname "$0")"
go test "$@" ./...
go test -modfile redsync-v4.0.3.mod -tags redsync403 "$@" ./oldredsync
go test -modfile redsync-v4.0.4.mod -tags redsync404 "$@" ./oldredsync
