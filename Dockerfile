# docker build --target openblas -t nestquad .    (the default)
# docker build --target purego -t nestquad .
#
# CI has no container engine, so these images are not built there. They take the
# same steps as .ci/run: Debian's OpenBLAS, then make.

FROM golang:1.27-bookworm AS source
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .

FROM source AS build-purego
RUN CGO_ENABLED=0 make TAGS=purego test build

FROM source AS build-openblas
RUN apt-get update && apt-get install -y --no-install-recommends libopenblas-dev liblapacke-dev pkg-config
RUN make TAGS= test build

FROM debian:bookworm-slim AS purego
RUN apt-get update && apt-get install -y --no-install-recommends procps && rm -rf /var/lib/apt/lists/*
COPY --from=build-purego /src/bin/nestquad /usr/local/bin/
COPY examples /examples
ENTRYPOINT ["nestquad"]
CMD ["run", "/examples/option-shock.yaml"]

FROM debian:bookworm-slim AS openblas
RUN apt-get update && apt-get install -y --no-install-recommends libopenblas0 liblapacke procps && rm -rf /var/lib/apt/lists/*
COPY --from=build-openblas /src/bin/nestquad /usr/local/bin/
COPY examples /examples
ENTRYPOINT ["nestquad"]
CMD ["run", "/examples/option-shock.yaml"]
