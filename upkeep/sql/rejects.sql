SELECT reinterpretAsFixedString(reject_id), toUnixTimestamp64Milli(ts), source, origin, reason, raw FROM stored_rejects FINAL
ORDER BY ts, origin SETTINGS max_block_size = 256
