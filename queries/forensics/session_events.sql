SELECT * FROM transcript WHERE trace_id = {trace:String} AND source = 'tether' AND has({sessions:Array(String)}, attrs['session_key'])
ORDER BY ts, position
