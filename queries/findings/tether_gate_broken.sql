-- A gate that could not run ended a Tether session.
-- severity: error
-- advice: The work was never judged. Run the gate by hand in the workspace, and fix it before the next run.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_gate_broken'
