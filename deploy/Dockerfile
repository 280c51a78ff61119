# From the repository's root: docker build -f deploy/Dockerfile -t ptc-gateway:0.1.0 .

# Any image with Rust, a C compiler, a CA bundle and glibc 2.34 or later. From that version on, a
# static binary resolves host names without loading libraries, which the final image lacks.
ARG BUILDER=rust:1.95-bookworm

FROM ${BUILDER} AS build
ARG TARGETARCH
WORKDIR /src
COPY . .
# Naming the target, even the builder's own, keeps crt-static off procedural macros. Cargo goes by
# file times, so without the touch an older checkout would get the cached binary of a newer one.
RUN --mount=type=cache,id=ptc-gateway-crates-${TARGETARCH},target=/usr/local/cargo/registry \
    --mount=type=cache,id=ptc-gateway-target-${TARGETARCH},target=/src/target \
    touch src/lib.rs src/main.rs \
    && target=$(rustc --print host-tuple) \
    && RUSTFLAGS="-C target-feature=+crt-static" \
       cargo build --release --locked --features otlp --bin ptc-gateway --target "$target" \
    && cp "target/$target/release/ptc-gateway" /ptc-gateway
RUN mkdir /empty

FROM scratch
LABEL org.opencontainers.image.title="ptc-gateway" \
      org.opencontainers.image.description="A reverse proxy for the Anthropic Messages API, for programmatic tool calling"
# The binary has roots of its own for the API, but a rediss:// store is verified against these.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /ptc-gateway /usr/local/bin/ptc-gateway
# For the default history, $XDG_STATE_HOME/ptc-gateway/history.db. A new volume takes this directory's owner.
COPY --from=build --chown=65532:65532 /empty /var/lib/ptc-gateway
VOLUME /var/lib/ptc-gateway
ENV PATH=/usr/local/bin XDG_STATE_HOME=/var/lib
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8787 9787
ENTRYPOINT ["ptc-gateway"]
# A published port does not reach a container's loopback.
CMD ["serve", "--listen", "0.0.0.0:8787", "--admin-listen", "0.0.0.0:9787"]
