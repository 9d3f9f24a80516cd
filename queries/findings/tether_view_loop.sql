-- A Tether session viewed one file again and again, and then wrote.
-- severity: warning
-- advice: Old observations fold away, so the model may write from memory. Check what it wrote, and give it one compact view just before the write.
SELECT summary FROM ($symptoms) WHERE symptom = 'tether_view_loop'
