-- A Tether session called a tool that it does not have.
-- severity: warning
-- advice: List the tool under `tools:` in the skill.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_unknown_command'
