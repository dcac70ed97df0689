# goreleaser release --snapshot --clean writes every package into dist/. docs/install.md says how to make a release.
version: 2
project_name: stile

before:
  hooks:
    - sh packaging/prepare.sh {{ .Version }}

snapshot:
  version_template: 0.0.0-g{{ .ShortCommit }}

builds:
  - main: ./cmd/stile
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X stile.dev/stile/internal/cli.released=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

# Each archive is a Helm plugin as it is, and is what krew's manifest points at.
archives:
  - formats: [tar.gz]
    format_overrides: [{goos: windows, formats: [zip]}]
    files:
      - LICENSE
      - README.md
      - schemas/*.json
      - {src: packaging/out/plugin.yaml, strip_parent: true}
      - {src: packaging/out/NOTICES, strip_parent: true}
      - {src: packaging/out/completions/*, dst: completions, strip_parent: true}

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb]
    section: admin
    maintainer: The stile authors
    license: Apache-2.0
    description: &description |-
      Tell whether an upgrade of Kubernetes operators and add-ons is safe
      stile checks an upgrade before it runs, then runs it step by step, with
      the fixes that it needs and a way back, on one cluster or a fleet.
    recommends: [ca-certificates, git]
    contents:
      - {src: /usr/bin/stile, dst: /usr/bin/kubectl-stile, type: symlink}
      - {src: packaging/out/completions/stile.bash, dst: /usr/share/bash-completion/completions/stile}
      - {src: packaging/out/completions/stile.zsh, dst: /usr/share/zsh/vendor-completions/_stile}
      - {src: packaging/out/completions/stile.fish, dst: /usr/share/fish/vendor_completions.d/stile.fish}
      - {src: schemas/*.json, dst: /usr/share/stile/schemas/}
      - {src: LICENSE, dst: /usr/share/doc/stile/copyright}
      - {src: packaging/out/NOTICES, dst: /usr/share/doc/stile/NOTICES}

# The manifest is attached to the release, and is pushed to no index.
krews:
  - short_description: Tell whether an upgrade of operators is safe
    description: *description
    skip_upload: true

release:
  draft: true
