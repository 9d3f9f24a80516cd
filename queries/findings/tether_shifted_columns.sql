-- The lines of a pipe-delimited file differ in their number of columns.
-- severity: info
-- advice: Look at the file. If a value holds the delimiter, sanitize values in the tool that gives them.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_shifted_columns'
