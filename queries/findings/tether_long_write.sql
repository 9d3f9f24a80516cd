-- A long write was followed by a failed gate.
-- severity: info
-- advice: If a section is missing: one long generation drops content, so have the model write a file per section.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_long_write'
