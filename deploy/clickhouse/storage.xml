<clickhouse>
    <!-- A part written to a full disk can be reported as stored, and be empty. -->
    <keep_free_space_bytes>268435456</keep_free_space_bytes>
    <merge_tree>
        <default_compression_codec>ZSTD(1)</default_compression_codec>
    </merge_tree>
</clickhouse>
