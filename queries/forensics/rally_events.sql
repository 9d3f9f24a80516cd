SELECT * FROM transcript WHERE rally_id = {rally:String} AND thread_id = {thread:String}
