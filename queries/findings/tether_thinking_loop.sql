-- Several steps took many tokens, and did nothing.
-- severity: warning
-- advice: If the model thinks before it answers, try one that does not. Tether records its reasoning from 0.3.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_thinking_loop'
