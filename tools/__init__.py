"""What `./dev` runs once the toolchain is installed, and what tests and benchmarks share."""

import os

# Left alone, Snowflake's drivers and the AWS SDK probe cloud metadata addresses, and MinIO looks for updates.
os.environ.update(
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true",
    AWS_EC2_METADATA_DISABLED="true",
    DO_NOT_TRACK="1",
    MINIO_UPDATE="off",
)
for _name in ("NO_PROXY", "no_proxy"):
    os.environ[_name] = ",".join(filter(None, [os.environ.get(_name), "127.0.0.1"]))
