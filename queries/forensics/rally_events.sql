SELECT * FROM transcript WHERE rally_id = {rally:String} AND ({thread:String} = '' OR thread_id = {thread:String})
