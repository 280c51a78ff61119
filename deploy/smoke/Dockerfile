# The smoke test's image: the stand-in for the API, and Node for the application.
# From the repository's root: docker build -f deploy/smoke/Dockerfile -t ptc-gateway-smoke:0.1.0 .

ARG BUILDER=rust:1.95-bookworm
ARG NODE=node:22-bookworm-slim

FROM ${BUILDER} AS build
WORKDIR /src
COPY . .
RUN CARGO_PROFILE_DEV_DEBUG=false cargo build --locked --example stand_in

FROM ${NODE}
COPY --from=build /src/target/debug/examples/stand_in /usr/local/bin/stand_in
USER 65532:65532
