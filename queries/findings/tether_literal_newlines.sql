-- A file was written as one line that holds backslash-n.
-- severity: warning
-- advice: Look at the file. If it holds a literal \n, upgrade Tether: 0.1.2 repairs these.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_literal_newlines'
