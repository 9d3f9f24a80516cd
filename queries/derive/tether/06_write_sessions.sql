-- append: derived_tether_sessions
-- needs: touched_runs
-- A pipeline's root names a stage only once that has ended. One that still runs is the next in the plan.
WITH ended_stages AS (
    SELECT session_key, groupArray((extract(command, '\\(([^()]*)\\)$'), extract(command, '^stage (.*) \\('), step)) AS ended
    FROM run_rows WHERE kind = 'turn.stage' GROUP BY session_key
),
pipelines AS (
    SELECT r.session_key AS pipeline_key, state['pipeline'] AS name, splitByChar('\n', state['stages']) AS plan, ended
    FROM run_sessions AS r LEFT JOIN ended_stages ON r.session_key = ended_stages.session_key WHERE name != ''
),
staged AS (
    SELECT *, arrayFirst(stage -> stage.1 = session_id, ended) AS own,
        multiIf(name = '', 0, own.1 != '', own.3,
            countIf(state['status'] = 'COMPLETED') OVER (PARTITION BY pipeline_key ORDER BY started_at ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) + 1) AS stage_number
    FROM run_sessions LEFT JOIN pipelines ON state['parent_key'] = pipeline_key
)
SELECT started_at, session_key, session_id, trace_id, state['root_key'], state['parent_key'], state['parent_id'],
    state['status'], ended_at, state['model'], state['skill'], goal, result,
    gates, steps, toUInt32OrNull(state['max_steps']), prompt_tokens, completion_tokens, gate_failures,
    arrayMap(stop -> (stop.1, stop.2, stop.3, stop.4), stops),
    state['pipeline'] != '' AS is_pipeline, if(is_pipeline, state['pipeline'], name), if(own.1 != '', own.2, plan[stage_number]), stage_number, {round:UInt64}
FROM staged
