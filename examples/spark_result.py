"""Reads the chunks of one result in parallel with Spark.

    pip install "snowflake-connector-python[pandas]" pyspark
    FIRN_PASSWORD=... python examples/spark_result.py

Only this process logs in. Each Spark task fetches its chunk by its signed URL.
"""

import os
import sys

os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
os.environ.setdefault("PYSPARK_PYTHON", sys.executable)

import snowflake.connector
from pyspark.sql import SparkSession, functions

QUERY = "select seq8() n, n % 5 station, n % 40 depth from table(generator(rowcount => 5000000))"


def main() -> None:
    with snowflake.connector.connect(
        account="firn",
        user="admin",
        password=os.environ["FIRN_PASSWORD"],
        host=os.environ.get("FIRN_HOST", "127.0.0.1"),
        port=int(os.environ.get("FIRN_PORT", "8085")),
        protocol="http",
    ) as connection:
        batches = connection.cursor().execute(QUERY).get_result_batches()

    with SparkSession.builder.config("spark.ui.enabled", "false").getOrCreate() as spark:
        indexes = spark.range(len(batches), numPartitions=len(batches))
        frame = indexes.mapInArrow(
            lambda parts: (
                rows
                for part in parts
                for index in part["id"].to_pylist()
                for rows in batches[index].to_arrow().to_batches()
            ),
            "N long, STATION long, DEPTH long",
        )
        print(f"{len(batches)} chunks")
        frame.groupBy("STATION").agg(functions.count("*"), functions.avg("DEPTH")).sort("STATION").show()


if __name__ == "__main__":
    main()
