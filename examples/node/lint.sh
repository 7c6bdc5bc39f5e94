#!/bin/sh
# Lints the package and the examples with biome, which must be on PATH, and checks the types of their sources.
set -eu
cd "$(dirname "$0")/../.."
examples/node/setup.sh

biome lint --error-on-warnings clients/node examples/node
for project in clients/node examples/node; do
	clients/node/node_modules/.bin/tsc --noEmit -p "$project"
done
