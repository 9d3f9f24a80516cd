FROM golang:1.27.5-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /rallylog ./cmd/rallylog

# The program needs glibc even without cgo, since it can load the embedded engine.
FROM debian:13.7-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates wget \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/rallylog rallylog \
    && install -d -o rallylog -g rallylog -m 700 /var/lib/rallylog \
    && install -d -o rallylog -g rallylog /srv/grafana
COPY --from=build /rallylog /usr/local/bin/rallylog
USER 10001:10001
ENV RALLYLOG_DATA=/var/lib/rallylog
WORKDIR /var/lib/rallylog
ENTRYPOINT ["rallylog"]
CMD ["run"]
