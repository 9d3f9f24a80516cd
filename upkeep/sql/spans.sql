SELECT source, thread_id, toUnixTimestamp64Milli(since), toUnixTimestamp64Milli(until), how, toBool(gap), toBool(anonymous)
FROM stored_spans FINAL WHERE $CHOSEN
