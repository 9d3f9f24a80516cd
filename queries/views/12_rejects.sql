CREATE OR REPLACE VIEW rejects (
    ts DateTime64(3, 'UTC') COMMENT 'When it was last read',
    source String COMMENT 'The source that its input was taken for',
    origin String COMMENT 'Its file and line',
    reason String COMMENT 'Why it could not be read',
    raw String COMMENT 'Its text, with secrets masked'
) AS
SELECT ts, source, origin, reason, raw FROM stored_rejects FINAL
COMMENT 'One row per record that could not be read'
