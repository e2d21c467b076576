//! Filters at work: LSM reads, joins, caches and deduplication, counted.
