# Publishes a release for each tag that names a version, once its Linux binary has been tried.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # goreleaser reads the tags

      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true

      - uses: goreleaser/goreleaser-action@v7
        with:
          version: v2.11.2 # as in .ci/run
          install-only: true

      - name: Try the Linux binary
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq redis-server
          scripts/try-release

      - name: Publish
        run: goreleaser release --clean
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
