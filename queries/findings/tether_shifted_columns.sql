-- The lines of a pipe-delimited file differ in their number of columns.
-- severity: info
-- advice: Look at the file. If a value holds the delimiter, sanitize values in the tool that gives them.
SELECT ts, ended_at, trace_id, summary, evidence FROM derived_tether_symptoms FINAL WHERE symptom = 'tether_shifted_columns'
