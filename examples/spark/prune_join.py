"""Builds a filter per Spark partition with bloomlab, merges them, and prunes a join with the result.

Usage: python prune_join.py PATH_TO_BLOOMLAB

It exits non-zero unless the pruned join has exactly the rows of the plain join, and the merged
filter has exactly the bytes that Spark builds from the same keys.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

CUSTOMERS = 1_000_000
ORDERS = 2_000_000
PARTITIONS = 4
RATE = 0.01
FORMAT = ["--format", "spark-v2"]


def build_filter(bloomlab: str, keys: DataFrame, total: int) -> bytes:
    """One filter over a column of longs. Only filters travel to the driver, never keys."""

    def build_partition(rows):
        with tempfile.TemporaryDirectory() as folder:
            part = Path(folder, "part.bin")
            # Every partition is sized for the total, or the filters could not be merged.
            sizing = ["--n", str(total), "--fpr", str(RATE), "--sizing", "writer"]
            command = [bloomlab, "build", "-", "-o", part, "--key-type", "int64", *FORMAT, *sizing]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as build:
                build.stdin.writelines(f"{key}\n" for (key,) in rows)
            if build.returncode != 0:
                raise subprocess.CalledProcessError(build.returncode, command)
            yield part.read_bytes()

    with tempfile.TemporaryDirectory() as folder:
        parts = []
        for index, content in enumerate(keys.dropna().rdd.mapPartitions(build_partition).collect()):
            parts.append(Path(folder, f"part-{index}.bin"))
            parts[-1].write_bytes(content)
        merged = Path(folder, "merged.bin")
        subprocess.run([bloomlab, "merge", *parts, "-o", merged, "--n", str(total), *FORMAT], check=True)
        return merged.read_bytes()


def might_contain(spark: SparkSession, saved_filter: bytes, key: Column) -> Column:
    """Spark's own filter lookup, which runs in the JVM. It has no public name in SQL or Python."""
    sql = spark._jvm.org.apache.spark.sql
    expression = sql.classic.ExpressionUtils.expression
    lookup = sql.catalyst.expressions.BloomFilterMightContain(
        expression(F.lit(saved_filter)._jc), expression(key.cast("long")._jc)
    )
    return Column(sql.classic.ExpressionUtils.column(lookup))


def built_by_spark(spark: SparkSession, keys: DataFrame, total: int) -> bytes:
    # Spark would otherwise size for at most 4 million keys and 2^26 bits, whatever it is asked.
    spark.conf.set("spark.sql.optimizer.runtime.bloomFilter.maxNumItems", total)
    spark.conf.set("spark.sql.optimizer.runtime.bloomFilter.maxNumBits", 64 * total)
    saved = spark._jvm.java.io.ByteArrayOutputStream()
    keys._jdf.stat().bloomFilter(keys.columns[0], total, RATE).writeTo(saved)
    return bytes(saved.toByteArray())


def main(bloomlab: str) -> None:
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    spark = (
        SparkSession.builder.master("local[2]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", False)
        .config("spark.ui.showConsoleProgress", False)
        .config("spark.sql.shuffle.partitions", PARTITIONS)
        .getOrCreate()
    )
    spark.sparkContext.setLogLevel("ERROR")

    # One customer in twenty is wanted. Half of the ids are negative.
    ids = spark.range(-CUSTOMERS // 2, CUSTOMERS // 2, numPartitions=PARTITIONS)
    wanted = ids.where(F.xxhash64("id") % 20 == 0).select(F.col("id").alias("customer"))
    customer = F.pmod(F.xxhash64("id", F.lit(1)), F.lit(CUSTOMERS)) - CUSTOMERS // 2
    orders = spark.range(ORDERS).select(F.col("id").alias("order"), customer.alias("customer"))

    total = wanted.count()
    saved_filter = build_filter(bloomlab, wanted, total)
    candidates = orders.where(might_contain(spark, saved_filter, F.col("customer")))

    plain = orders.join(wanted, "customer").cache()
    pruned = candidates.join(wanted, "customer").cache()
    matches, kept = plain.count(), candidates.count()
    lost = plain.exceptAll(pruned).count()
    identical = saved_filter == built_by_spark(spark, wanted, total)

    print(f"orders that reach the join: {kept:,} of {ORDERS:,}")
    print(f"joined rows: {pruned.count():,} pruned, {matches:,} plain, {lost} lost")
    print(f"false positives: {(kept - matches) / (ORDERS - matches):.2%} of the other orders")
    print(f"same bytes as Spark's own filter: {'yes' if identical else 'no'}")
    spark.stop()
    if lost or not identical or kept - matches > 2 * RATE * ORDERS:
        sys.exit("the filter and Spark disagree")


if __name__ == "__main__":
    found = len(sys.argv) == 2 and shutil.which(sys.argv[1])
    if not found:
        sys.exit(__doc__)
    main(str(Path(found).resolve()))
