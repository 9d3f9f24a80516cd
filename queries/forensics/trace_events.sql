SELECT * FROM transcript WHERE trace_id = {trace:String}
