-- A tool failed on an unexpected keyword argument.
-- severity: error
-- advice: Upgrade Tether: 0.1.2 fixed arguments of several words.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_multiword_argument'
