#!/bin/sh
# Lints all the Python, and checks the types of the package and the adapters.
set -eu
cd "$(dirname "$0")"
./setup.sh
package=../../clients/python
.venv/bin/ruff check --quiet "$package" .
.venv/bin/ruff format --quiet --diff "$package" .
.venv/bin/mypy --config-file "$package/pyproject.toml" "$package/src"
.venv/bin/mypy ./*_lock.py
