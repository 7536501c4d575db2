"""Reads the chunks of one result in parallel with Dask.

    pip install "snowflake-connector-python[pandas]" "dask[dataframe,distributed]"
    FIRN_PASSWORD=... python examples/dask_result.py

Only this process logs in. Each Dask worker fetches its chunks by their signed URLs.
"""

import os
from operator import methodcaller

os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"

import dask.dataframe
import snowflake.connector
from dask.distributed import Client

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

    with Client(n_workers=2, host="127.0.0.1", dashboard_address=None):
        frame = dask.dataframe.from_map(methodcaller("to_pandas"), batches)
        print(f"{len(batches)} chunks")
        print(frame.groupby("STATION")["DEPTH"].agg(["count", "mean"]).compute())


if __name__ == "__main__":
    main()
