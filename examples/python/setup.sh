#!/bin/sh
# Makes .venv, with the libraries under test and a wheel of clients/python. It does nothing if that is up to date.
set -eu
cd "$(dirname "$0")"
package=../../clients/python

wanted=$({
	pwd
	python3 --version
	cat requirements.txt "$package/pyproject.toml" "$package"/src/locksim/*.py
} | cksum)
if [ -f .venv/installed ] && [ "$(cat .venv/installed)" = "$wanted" ]; then
	exit
fi

python3 -m venv --clear .venv
.venv/bin/pip wheel --quiet --no-deps --wheel-dir .venv/wheels "$package"
.venv/bin/pip install --quiet --requirement requirements.txt .venv/wheels/*.whl
echo "$wanted" >.venv/installed
