-- A Tether session repeated a call that got it nowhere.
-- severity: warning
-- advice: If the tool rejected the call, have its answer name the valid options.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_repeated_call'
