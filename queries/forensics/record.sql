SELECT raw FROM events WHERE ts = {ts:DateTime64(3, 'UTC')} AND event_id = {id:UUID}
