CREATE OR REPLACE VIEW conductor_lines (
    ts DateTime64(3, 'UTC') COMMENT 'When it was logged, to the second',
    kind LowCardinality(String) COMMENT 'As in events',
    message String COMMENT 'Its first 2,000 characters',
    attrs Map(LowCardinality(String), String) COMMENT 'As in events',
    event_id UUID COMMENT 'The line in events'
) AS
SELECT ts, kind, message, attrs, event_id FROM stored_notable FINAL
WHERE source = 'conductor' AND identity((ts, event_id) NOT IN (SELECT ts, event_id FROM derived_repeats))
COMMENT 'One row per line of the conductor''s, which events has among all the others'
