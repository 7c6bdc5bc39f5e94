#!/bin/sh
# Runs the Java package's tests, the guide, and a short form of each example. LOCKSIM_SIMRUN must name simrun.
set -eu
cd "$(dirname "$0")"
: "${LOCKSIM_SIMRUN:?must name simrun}"
./setup.sh
mvn -B -ntp -f ../../clients/java test
mvn -B -ntp test
