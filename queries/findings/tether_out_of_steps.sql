-- A Tether session ran out of steps. It ends if the session goes on to complete.
-- severity: error
-- advice: Raise `max_steps`, unless the steps show a loop.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_out_of_steps'
