package clickhouse

// Version is the number of this release's last migration.
func Version() int { return len(migrations()) }
