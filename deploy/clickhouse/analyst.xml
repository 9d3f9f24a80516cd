<!-- The read-only user for Grafana and other tools. -->
<clickhouse>
    <profiles>
        <analyst replace="replace">
            <!-- Level 2 lets a tool set its own timeout. -->
            <readonly>2</readonly>
            <max_memory_usage>4000000000</max_memory_usage>
            <max_bytes_before_external_group_by>2000000000</max_bytes_before_external_group_by>
            <max_bytes_before_external_sort>2000000000</max_bytes_before_external_sort>
            <cancel_http_readonly_queries_on_client_close>1</cancel_http_readonly_queries_on_client_close>
            <!-- These two let a filter on timeline reach its index. -->
            <enable_join_runtime_filters_index_analysis>1</enable_join_runtime_filters_index_analysis>
            <query_plan_join_swap_table>false</query_plan_join_swap_table>
            <constraints>
                <max_memory_usage><readonly/></max_memory_usage>
            </constraints>
        </analyst>
    </profiles>
    <users>
        <analyst replace="replace">
            <password from_env="RALLYLOG_ANALYST_PASSWORD"/>
            <networks>
                <ip>::/0</ip>
            </networks>
            <profile>analyst</profile>
            <grants>
                <query>GRANT SELECT ON rallylog.*</query>
            </grants>
        </analyst>
    </users>
</clickhouse>
