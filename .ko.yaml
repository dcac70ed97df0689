# KO_DOCKER_REPO=REGISTRY/stile ko build --bare --tags VERSION ./cmd/stile
# The base runs as the user 65532. It has CA certificates, and the git, ssh and sh that a hub's GitOps clusters need.
# With none of those, KO_DEFAULTBASEIMAGE=gcr.io/distroless/static-debian12:nonroot makes a smaller image.
defaultBaseImage: cgr.dev/chainguard/git:latest
defaultPlatforms: [linux/amd64, linux/arm64]
builds:
  - id: stile
    main: ./cmd/stile
    ldflags: [-s, -w]
