-- keep: touched_sources
SELECT DISTINCT source FROM stored_spans WHERE round > {settled:UInt64} AND source != 'stream'
