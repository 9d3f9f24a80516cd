-- append: derived_coverage
-- when: settling
-- Last, so that the views never count a record as missing while it is still being derived.
SELECT source, since, until, how, round, deleted FROM derived_stretches WHERE round > {settled:UInt64} AND NOT with_ids AND source != 'unjoinable ledger'
