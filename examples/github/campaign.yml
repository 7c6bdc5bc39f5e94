# Searches one lock on several machines each night, and merges their results.
# Copy this file to .github/workflows, and edit `env` and the step "Install". locksim's docs/campaigns.md says how.
name: Lock campaign

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # Give either the name of a lock, or an adapter such as: --exec 'python3 adapter.py' --server redis
  LOCK: etcd-cas-fenced
  ADAPTER: ""
  # Each shard searches for this long. GitHub ends a job after six hours.
  SEARCH: --time 30m
  # To stay on one release, end this with download/TAG.
  RELEASE: https://github.com/locksim/locksim/releases/latest/download

defaults:
  run:
    shell: bash

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false # the merge needs every shard
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v6

      # Install your lock's server and libraries in this step too. The merge repeats it.
      - &install
        name: Install
        run: |
          mkdir "$RUNNER_TEMP/bin"
          curl -fsSL --retry 3 "$RELEASE/simrun_linux_amd64.tar.gz" | tar -xz -C "$RUNNER_TEMP/bin" simrun
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"

      # The seed is new each night, and the same for every shard and for a job that is run again.
      - name: Search
        run: >-
          simrun run ${{ env.LOCK }} ${{ env.ADAPTER }} ${{ env.SEARCH }}
          --seed ${{ github.run_id }} --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          --out "$RUNNER_TEMP/shard"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6

      - *install

      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards

      - name: Merge
        run: >-
          simrun merge "$RUNNER_TEMP/shards" ${{ env.ADAPTER }}
          --out "$RUNNER_TEMP/findings" --junit "$RUNNER_TEMP/findings/results.xml"

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: findings
          path: ${{ runner.temp }}/findings
          overwrite: true
