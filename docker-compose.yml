# NATS, ClickHouse, rallylog and Grafana on one machine. See docs/deployment.md.

x-rallylog: &rallylog
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  nats:
    image: nats:2.15.4-alpine
    command: [--config, /etc/nats/rallylog.conf]
    environment:
      # NATS parses the value, and without the quotes takes a leading digit for a number.
      NATS_TOKEN: '"${NATS_TOKEN:?set it to a long random token}"'
    ports: ["127.0.0.1:4222:4222"]
    volumes:
      - nats:/data
      - ./deploy/nats.conf:/etc/nats/rallylog.conf:ro
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8222/healthz"]
      interval: 5s
      start_period: 1m
    restart: unless-stopped

  clickhouse:
    image: clickhouse/clickhouse-server:26.7.37.6
    environment:
      CLICKHOUSE_USER: rallylog
      CLICKHOUSE_DEFAULT_ACCESS_MANAGEMENT: "1"
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it to a long random password}
      RALLYLOG_ANALYST_PASSWORD: ${RALLYLOG_ANALYST_PASSWORD:?set it to a long random password}
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:8123:8123"]
    volumes:
      - clickhouse:/var/lib/clickhouse
      # File by file, since the image keeps files of its own in both folders.
      - ./deploy/clickhouse/logs.xml:/etc/clickhouse-server/config.d/logs.xml:ro
      - ./deploy/clickhouse/storage.xml:/etc/clickhouse-server/config.d/storage.xml:ro
      - ./deploy/clickhouse/analyst.xml:/etc/clickhouse-server/users.d/analyst.xml:ro
    ulimits:
      nofile: { soft: 262144, hard: 262144 }
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      start_period: 2m
    stop_grace_period: 1m
    restart: unless-stopped

  rallylog:
    <<: *rallylog
    command: [run]
    environment:
      RALLYLOG_CONFIG: /etc/rallylog/rallylog.toml
      RALLYLOG_NATS: nats://${NATS_TOKEN}@nats:4222
      RALLYLOG_CLICKHOUSE: clickhouse://rallylog:${CLICKHOUSE_PASSWORD}@clickhouse:9000/rallylog
      RALLYLOG_PUSH_TOKEN: ${RALLYLOG_PUSH_TOKEN:?set it to a long random token}
      # The ports below are on loopback. To open one to other machines, put a proxy with TLS in front.
      RALLYLOG_TLS_PROXY: "true"
      # Passed on if they are set.
      RALLYLOG_WEB_TOKEN:
      RALLYLOG_WEBHOOK_URL:
      RALLYLOG_SLACK_WEBHOOK_URL:
      DURABLE_STREAMS_URL:
      DURABLE_STREAMS_SECRET:
      ARBE_TOKEN:
      DATABASE_URL:
      POSTHOG_PERSONAL_API_KEY:
    ports: ["127.0.0.1:8686:8686", "127.0.0.1:8687:8687"]
    volumes:
      - rallylog:/var/lib/rallylog
      - ./deploy/rallylog.toml:/etc/rallylog/rallylog.toml:ro
    depends_on:
      nats: { condition: service_healthy }
      clickhouse: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8686/readyz"]
      interval: 5s
      start_period: 1m
    # A drain takes up to 25 s.
    stop_grace_period: 30s
    restart: unless-stopped

  # Writes Grafana's data source and dashboards anew at each `up`, and exits.
  export:
    <<: *rallylog
    entrypoint: [sh, -c, "rm -rf /srv/grafana/dashboards && rallylog export grafana /srv/grafana"]
    environment:
      # Only the address is used, so it needs no login and no network.
      RALLYLOG_CLICKHOUSE: clickhouse://clickhouse:9000/rallylog
    network_mode: none
    volumes:
      - rallylog:/var/lib/rallylog
      - dashboards:/srv/grafana
    depends_on:
      rallylog: { condition: service_healthy }

  grafana:
    image: grafana/grafana:13.2.5
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it to a long random password}
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource@4.23.4
      GF_PATHS_PROVISIONING: /srv/grafana/provisioning
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      RALLYLOG_ANALYST_PASSWORD: ${RALLYLOG_ANALYST_PASSWORD}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - dashboards:/srv/grafana:ro
    depends_on:
      export: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"]
      interval: 5s
      start_period: 5m
    restart: unless-stopped

volumes:
  nats:
  clickhouse:
  rallylog:
  dashboards:
  grafana:
