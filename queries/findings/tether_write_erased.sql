-- A second write of a file kept under half of the first.
-- severity: warning
-- advice: `edit write` replaces the whole file. If the model meant to add to it, have it use `edit replace --lines`.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_write_erased'
