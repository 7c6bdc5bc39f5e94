#!/bin/sh
# Runs the Node package's unit tests, the guide and a short form of the examples. LOCKSIM_SIMRUN is the path of simrun.
set -eu
cd "$(dirname "$0")"
: "${LOCKSIM_SIMRUN:?set it to the absolute path of simrun}"

./setup.sh
node --test ../../clients/node/test/*.test.mjs ./*.test.js
