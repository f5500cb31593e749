FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY data data
COPY src src
# The last two flags save space. Naming the target keeps the first away from procedural macros, which cannot be static.
ENV RUSTFLAGS="-C target-feature=+crt-static -C force-unwind-tables=no -C link-arg=-Wl,-z,pack-relative-relocs"
RUN cargo build --release --locked --bin tfcheck --target host-tuple && cp target/*/release/tfcheck /tfcheck

# GitHub requires that an action's image sets neither USER nor WORKDIR.
FROM scratch
COPY --from=build /tfcheck /tfcheck
COPY LICENSE /LICENSE
ENTRYPOINT ["/tfcheck"]
CMD ["action"]
