-- Coverage that crosses the horizon begins at it instead.
INSERT INTO stored_spans (source, thread_id, since, until, how, gap, anonymous, round)
SELECT source, thread_id, {horizon:DateTime('UTC')}, until, how, gap, anonymous, {round:UInt64}
FROM stored_spans WHERE since < {horizon:DateTime('UTC')} AND until >= {horizon:DateTime('UTC')}
