# The benchmark fills in $HISTORY, $ENDPOINT and $PASSWORD.
receivers:
  file_log/stream: &files
    include: ["$HISTORY/*/stream.jsonl"]
    resource: {service.name: stream}
    operators:
      - {type: json_parser, timestamp: {parse_from: attributes.ts, layout_type: epoch, layout: ms}}
    start_at: beginning
    encoding: utf-8-raw
    include_file_name: false
    initial_buffer_size: 256KiB
    max_concurrent_files: 4
    # It knows a file by its first bytes, and two days' first requests can share the default 1,000.
    fingerprint_size: 4KiB
  file_log/wrangler:
    <<: *files
    include: ["$HISTORY/*/wrangler.jsonl"]
    resource: {service.name: wrangler}
    operators:
      - {type: json_parser, timestamp: {parse_from: attributes.eventTimestamp, layout_type: epoch, layout: ms}}
  file_log/ledger:
    <<: *files
    include: ["$HISTORY/*/ledger.jsonl"]
    resource: {service.name: ledger}
    operators:
      - {type: json_parser, timestamp: {parse_from: attributes.created_at, layout_type: gotime, layout: "2006-01-02T15:04:05Z07:00"}}
  file_log/posthog: &timestamped
    <<: *files
    include: ["$HISTORY/*/posthog.jsonl"]
    resource: {service.name: posthog}
    operators:
      - {type: json_parser, timestamp: {parse_from: attributes.timestamp, layout_type: gotime, layout: "2006-01-02T15:04:05Z07:00"}}
  file_log/conductor:
    <<: *timestamped
    include: ["$HISTORY/*/conductor.jsonl"]
    resource: {service.name: conductor}

exporters:
  clickhouse:
    endpoint: tcp://$ENDPOINT
    username: writer
    password: "$PASSWORD"
    database: rallylog
    compress: none
    async_insert: false
    timeout: 5m
    sending_queue:
      num_consumers: 2
      sizer: items
      queue_size: 60000
      block_on_overflow: true
      batch: {sizer: items, min_size: 20000, flush_timeout: 500ms}

service:
  telemetry:
    logs: {level: warn}
    metrics: {level: none}
  pipelines:
    logs:
      receivers: [file_log/stream, file_log/wrangler, file_log/ledger, file_log/posthog, file_log/conductor]
      exporters: [clickhouse]
