#!/bin/sh
# Tests the package, the guide and the example adapters. Arguments go to pytest.
set -eu
cd "$(dirname "$0")"
: "${LOCKSIM_SIMRUN:?must name the simrun to test with}"
./setup.sh
exec .venv/bin/pytest --rootdir ../.. -p no:cacheprovider -q ../../clients/python/tests . "$@"
