# The archives of a release. .github/workflows/release.yml publishes them, and scripts/try-release tries one.
version: 2
project_name: simrun
dist: .release/dist # go's ./... does not look in a folder whose name begins with a dot

before:
  hooks:
    - go run ./internal/engine/goruntime/rebuild/overlay .release/patch
    - scripts/notices .release/NOTICES

builds:
  - main: ./cmd/simrun
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    # The binary has the patched runtime, so it never needs go to rebuild itself.
    flags: [-trimpath, -overlay=.release/patch/overlay.json]
    ldflags: ["-s -w -X github.com/locksim/locksim/internal/cli/command.released=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

# No name has the version in it, so that releases/latest/download/NAME is always the newest.
archives:
  - name_template: "simrun_{{ .Os }}_{{ .Arch }}"
    files:
      - LICENSE
      - {src: .release/NOTICES, strip_parent: true}
checksum:
  name_template: checksums.txt

changelog:
  disable: true
release:
  github: {owner: locksim, name: locksim}
  name_template: "{{ .Tag }}"
  prerelease: auto
  header: |
    [How to install it](https://github.com/locksim/locksim/blob/{{ .Tag }}/docs/install.md), and
    [what has changed](https://github.com/locksim/locksim/blob/{{ .Tag }}/CHANGELOG.md).
