# Builds for the platform that it runs on: amd64 or arm64.
ARG GO_IMAGE=golang:1.26

FROM ${GO_IMAGE} AS build
ENV CGO_ENABLED=0
WORKDIR /empty
WORKDIR /src
COPY go.mod go.sum ./
RUN ["go", "mod", "download"]
COPY . .
RUN ["go", "build", "-trimpath", "-ldflags=-s -w", "-o", "/snakeq", "./cmd/snakeq"]

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /snakeq /snakeq
COPY --from=build --chown=65532:65532 /empty /tmp
USER 65532:65532
WORKDIR /data
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s CMD ["/snakeq", "health"]
ENTRYPOINT ["/snakeq"]
CMD ["worker"]
