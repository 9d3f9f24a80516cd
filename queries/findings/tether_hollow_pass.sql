-- The gates passed, though nothing was written or something was not found.
-- severity: info
-- advice: Check that the work is there. If it is not, make the gate fail closed, so that a missing file fails it.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_hollow_pass'
