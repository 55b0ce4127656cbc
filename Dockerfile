# The build and base images must share a Debian release, since the binary links to its glibc.
ARG BUILD_IMAGE=docker.io/library/rust:1-bookworm
ARG TOOLS_IMAGE=docker.io/mambaorg/micromamba:2
ARG RUNTIME_IMAGE=docker.io/library/debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY .cargo .cargo
COPY src src
COPY templates templates
COPY examples/workflows examples/workflows
COPY benches benches
# `init` names this repository in the files that it writes.
ARG WOULD_DEPLOY_REPOSITORY
RUN cargo build --release --locked

FROM ${TOOLS_IMAGE} AS tools
RUN micromamba create --yes --prefix /tmp/renderers --override-channels --channel conda-forge kubernetes-helm kustomize

FROM ${RUNTIME_IMAGE} AS files
RUN apt-get update && apt-get install --yes --no-install-recommends busybox ca-certificates git
COPY --from=tools /tmp/renderers/bin/helm /tmp/renderers/bin/kustomize /programs/
COPY --from=build /source/target/release/would-deploy /programs/
COPY .github/image/assemble.sh /
RUN bash /assemble.sh /image /programs/*

FROM scratch
COPY --from=files /image /
ENV PATH=/usr/local/bin:/usr/bin
USER 10001
WORKDIR /work
ENTRYPOINT ["would-deploy"]
CMD ["check"]
