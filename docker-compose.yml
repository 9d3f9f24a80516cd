# NATS and ClickHouse for a store that outlives the embedded ones. See docs/servers.md.
services:
  nats:
    image: nats:2.12-alpine
    command: [--config, /etc/nats/rallylog.conf]
    configs:
      - { source: nats, target: /etc/nats/rallylog.conf }
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["nats:/data"]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
      interval: 5s
    restart: unless-stopped

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    environment:
      CLICKHOUSE_USER: rallylog
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it to a long random password}
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:8123:8123"]
    volumes: ["clickhouse:/var/lib/clickhouse"]
    ulimits:
      nofile: { soft: 262144, hard: 262144 }
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
    restart: unless-stopped

configs:
  nats:
    content: |
      http: "127.0.0.1:8222"
      max_payload: 8MB
      authorization { token: "${NATS_TOKEN:?set it to a long random token}" }
      # JetStream otherwise acknowledges up to two minutes before it syncs.
      jetstream { store_dir: /data, sync_interval: always }

volumes:
  nats:
  clickhouse:
