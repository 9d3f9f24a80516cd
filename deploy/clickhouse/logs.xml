<!-- By default the server writes more about itself than a small team's agents do, and keeps it for ever. -->
<clickhouse>
    <logger>
        <level>warning</level>
        <size>50M</size>
        <count>3</count>
    </logger>

    <!-- Three days are enough to find a slow query. -->
    <query_log replace="replace">
        <database>system</database>
        <table>query_log</table>
        <partition_by>event_date</partition_by>
        <ttl>event_date + INTERVAL 3 DAY DELETE</ttl>
    </query_log>

    <asynchronous_insert_log remove="remove"/>
    <asynchronous_metric_log remove="remove"/>
    <background_schedule_pool_log remove="remove"/>
    <error_log remove="remove"/>
    <metric_log remove="remove"/>
    <opentelemetry_span_log remove="remove"/>
    <part_log remove="remove"/>
    <processors_profile_log remove="remove"/>
    <query_metric_log remove="remove"/>
    <query_thread_log remove="remove"/>
    <query_views_log remove="remove"/>
    <text_log remove="remove"/>
    <trace_log remove="remove"/>
</clickhouse>
