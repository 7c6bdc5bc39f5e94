#!/bin/sh
# Packs the locksim package, and installs that tarball and the libraries in node_modules.
# It does nothing if none of their sources has changed.
set -eu
cd "$(dirname "$0")"
package=../../clients/node

sources=$(cat setup.sh package*.json "$package"/*.json "$package"/src/*.ts | cksum)
stamp=node_modules/.locksim-sources
if [ -d "$package/node_modules" ] && [ -f "$stamp" ] && [ "$(cat "$stamp")" = "$sources" ]; then
	exit 0
fi

export npm_config_audit=false npm_config_fund=false npm_config_prefer_offline=true npm_config_loglevel=warn
rm -rf "$package/dist"
(cd "$package" && npm ci && npm pack)
npm ci
npm install --no-save "$package/locksim-0.1.0.tgz"
echo "$sources" >"$stamp"
