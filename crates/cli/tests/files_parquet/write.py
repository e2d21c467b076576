"""Writes the Parquet files beside it, of made-up values. Last run with pyarrow 27.0.0 and DuckDB 2.0.1.

`files_parquet.rs` lists each column's values as a user would type them.
"""

import datetime as dt
import uuid
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

DECIMALS = [Decimal(text) for text in ["1.05", "-1.28", "0", "12"]]
FLOATS = [0.1, -0.0, float("inf"), float("nan")]
DATES = [dt.date(2026, 3, 1), dt.date(1969, 12, 31)] * 2
TIMES = [dt.time(12, 30), dt.time(23, 59, 59, 125_000)] * 2
STAMPS = [dt.datetime(2026, 3, 1, 12, 30), dt.datetime(1969, 12, 31, 23, 59, 59, 125_000)] * 2
UUIDS = [uuid.UUID("123e4567-e89b-12d3-a456-426614174000").bytes] * 4

columns = {
    "text": pa.array(["alice", " bob "] * 2),
    "i8": pa.array([-128, 127] * 2, pa.int8()),
    "i16": pa.array([-128, 127] * 2, pa.int16()),
    "i64": pa.array([-128, 127] * 2, pa.int64()),
    "u8": pa.array([0, 2**8 - 1] * 2, pa.uint8()),
    "u32": pa.array([0, 2**32 - 1] * 2, pa.uint32()),
    "u64": pa.array([0, 2**64 - 1] * 2, pa.uint64()),
    "dec4": pa.array(DECIMALS, pa.decimal128(4, 2)),
    "dec18": pa.array(DECIMALS, pa.decimal128(18, 4)),
    "dec38": pa.array(DECIMALS, pa.decimal128(38, 10)),
    "f32": pa.array(FLOATS, pa.float32()),
    "f64": pa.array(FLOATS, pa.float64()),
    "date": pa.array(DATES),
    "time_us": pa.array(TIMES, pa.time64("us")),
    "local_ms": pa.array(STAMPS, pa.timestamp("ms")),
    "local_ns": pa.array(STAMPS, pa.timestamp("ns")),
    "utc_us": pa.array(STAMPS, pa.timestamp("us", "UTC")),
    "uuid": pa.array(UUIDS, pa.uuid()),
    "blob": pa.array([b"abcd"] * 4),
}
only_pyarrow = {
    "dec76": pa.array(DECIMALS, pa.decimal256(76, 40)),
    "f16": pa.array(FLOATS).cast(pa.float16()),
    "time_ms": pa.array(TIMES, pa.time32("ms")),
    "fixed": pa.array([b"abcd"] * 4, pa.binary(4)),
    "s": pa.array([{"a": 1}] * 4),
    "s.a": pa.array([2] * 4),
}


def write_with_pyarrow(name, columns, **options):
    filters = {column: {"ndv": 4, "fpp": 0.01} for column in columns}
    table = pa.table(columns)
    pq.write_table(table, name, bloom_filter_options=filters, store_schema=False, **options)


write_with_pyarrow("pyarrow.parquet", columns | only_pyarrow)
write_with_pyarrow(
    "pyarrow-as-spark.parquet",
    {name: columns[name] for name in ["dec4", "dec18", "utc_us"]},
    store_decimal_as_integer=True,
    use_deprecated_int96_timestamps=True,
)
table = pa.concat_tables([pa.table(columns)] * 50)
duckdb.sql("COPY (FROM \"table\") TO 'duckdb.parquet' (DICTIONARY_SIZE_LIMIT 100)")
