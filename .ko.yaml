# KO_DOCKER_REPO=REGISTRY/stile ko build --bare --tags VERSION ./cmd/stile
# The base has CA certificates and time zones, and no shell, git or helmfile.
defaultBaseImage: gcr.io/distroless/static-debian12:nonroot
defaultPlatforms: [linux/amd64, linux/arm64]
builds:
  - id: stile
    main: ./cmd/stile
    ldflags: [-s, -w]
