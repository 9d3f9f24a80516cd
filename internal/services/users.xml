<clickhouse>
    <profiles>
        <default>
            <implicit_select>0</implicit_select>
        </default>
        <!-- The engine's own prompt logs in with no password, and takes the only place. -->
        <prompt>
            <max_sessions_for_user>1</max_sessions_for_user>
        </prompt>
        <analyst>
            <readonly>2</readonly>
            <max_memory_usage>4000000000</max_memory_usage>
            <max_bytes_before_external_group_by>2000000000</max_bytes_before_external_group_by>
            <max_bytes_before_external_sort>2000000000</max_bytes_before_external_sort>
            <cancel_http_readonly_queries_on_client_close>1</cancel_http_readonly_queries_on_client_close>
            <enable_join_runtime_filters_index_analysis>1</enable_join_runtime_filters_index_analysis>
            <query_plan_join_swap_table>false</query_plan_join_swap_table>
            <constraints>
                <max_memory_usage><readonly/></max_memory_usage>
                <!-- These name a file or a server, and no grant covers them. -->
                <format_avro_schema_registry_url><readonly/></format_avro_schema_registry_url>
                <format_schema><readonly/></format_schema>
                <format_schema_source><readonly/></format_schema_source>
                <format_template_resultset><readonly/></format_template_resultset>
                <format_template_row><readonly/></format_template_row>
                <input_format_record_errors_file_path><readonly/></input_format_record_errors_file_path>
                <output_format_schema><readonly/></output_format_schema>
            </constraints>
        </analyst>
    </profiles>
    <users>
        <default>
            <password></password>
            <profile>prompt</profile>
            <grants>
                <query>GRANT SYSTEM LISTEN ON *.*</query>
            </grants>
        </default>
        <writer>
            <password_sha256_hex>%x</password_sha256_hex>
            <profile>default</profile>
            <grants>
                <query>GRANT ALL ON rallylog.*</query>
                <query>GRANT CREATE TEMPORARY TABLE, CREATE ARBITRARY TEMPORARY TABLE ON *.*</query>
                <query>GRANT TABLE ENGINE ON *</query>
                <query>GRANT SELECT ON system.parts</query>
                <query>GRANT SELECT ON system.mutations</query>
            </grants>
        </writer>
        <analyst>
            <password_sha256_hex>%x</password_sha256_hex>
            <profile>analyst</profile>
            <grants>
                <query>GRANT SELECT ON rallylog.*</query>
                <query>GRANT SELECT ON system.parts</query>
                <query>GRANT CREATE TEMPORARY TABLE ON *.*</query>
                <query>GRANT TABLE ENGINE ON Memory</query>
            </grants>
        </analyst>
    </users>
</clickhouse>
