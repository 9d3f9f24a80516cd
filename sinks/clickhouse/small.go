package clickhouse

import (
	"context"

	chgo "github.com/ClickHouse/clickhouse-go/v2"
)

// smallSettings turn off the threads and the optimizations that cost more than they save on a few thousand rows.
var smallSettings = chgo.Settings{
	"max_threads": 1, "max_insert_threads": 1, "join_algorithm": "hash", "local_filesystem_read_method": "pread",
	"enable_join_runtime_filters": 0, "query_plan_optimize_join_order_limit": 0, "use_statistics": 0, "use_statistics_for_part_pruning": 0,
	"collect_hash_table_stats_during_aggregation": 0, "collect_hash_table_stats_during_joins": 0, "use_query_condition_cache": 0,
	"optimize_functions_to_subcolumns": 0, "optimize_use_projections": 0, "optimize_use_implicit_projections": 0,
	"query_plan_remove_unused_columns": 0, "optimize_extract_common_expressions": 0, "optimize_and_compare_chain": 0,
	"use_skip_indexes_on_data_read": 0, "use_skip_indexes_for_disjunctions": 0,
	"split_parts_ranges_into_intersecting_and_non_intersecting_final": 0, "split_intersecting_parts_ranges_into_layers_final": 0,
	"log_queries": 0, "log_processors_profiles": 0, "memory_profiler_step": 0,
	"query_profiler_real_time_period_ns": 0, "query_profiler_cpu_time_period_ns": 0,
	// This one is turned on, since one round after another reads the same threads' granules.
	"use_uncompressed_cache": 1,
}

// Small returns a context for statements that take longer to plan than to run.
func Small(ctx context.Context) context.Context {
	return chgo.Context(ctx, chgo.WithSettings(smallSettings))
}
