-- The sandbox took part of a gate, such as an awk or sed pattern, for an absolute path.
-- severity: error
-- advice: If that is an awk or sed pattern, upgrade Tether to 0.1.4 or move the gate into a script.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_gate_blocked'
