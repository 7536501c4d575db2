"""dbt's own tests for adapters."""

import pytest
from dbt.tests.adapter.basic import (
    test_adapter_methods,
    test_base,
    test_empty,
    test_ephemeral,
    test_generic_tests,
    test_incremental,
    test_singular_tests,
    test_singular_tests_ephemeral,
    test_snapshot_check_cols,
    test_snapshot_timestamp,
)
from dbt.tests.adapter.incremental import (
    test_incremental_merge_exclude_columns,
    test_incremental_on_schema_change,
    test_incremental_predicates,
    test_incremental_unique_id,
)
from dbt.tests.adapter.simple_snapshot import test_snapshot

from tools.server import HOST, PASSWORD, USER

pytest_plugins = ["dbt.tests.fixtures.project"]


@pytest.fixture(scope="module")
def dbt_profile_target(server):
    with server.connect() as connection:
        connection.cursor().execute("create database dbt")
    return {
        "type": "snowflake",
        "account": "firn",
        "host": HOST,
        "port": server.port,
        "protocol": "http",
        "user": USER,
        "password": PASSWORD,
        "database": "dbt",
        "warehouse": "compute_wh",
        "threads": 4,
    }


class TestMaterializations(test_base.BaseSimpleMaterializations): ...


class TestAdapterMethods(test_adapter_methods.BaseAdapterMethod):
    @pytest.fixture(scope="class")
    def equal_tables(self):
        return ["MODEL", "EXPECTED"]


class TestEmpty(test_empty.BaseEmpty): ...


class TestEphemeral(test_ephemeral.BaseEphemeral): ...


class TestGenericTests(test_generic_tests.BaseGenericTests): ...


class TestSingularTests(test_singular_tests.BaseSingularTests): ...


class TestSingularTestsEphemeral(test_singular_tests_ephemeral.BaseSingularTestsEphemeral): ...


class TestIncremental(test_incremental.BaseIncremental): ...


class TestIncrementalNotSchemaChange(test_incremental.BaseIncrementalNotSchemaChange): ...


class TestMergeExcludeColumns(test_incremental_merge_exclude_columns.BaseMergeExcludeColumns): ...


class TestOnSchemaChange(test_incremental_on_schema_change.BaseIncrementalOnSchemaChange): ...


class TestPredicates(test_incremental_predicates.BaseIncrementalPredicates): ...


class TestUniqueKey(test_incremental_unique_id.BaseIncrementalUniqueKey): ...


class TestSnapshotCheckColumns(test_snapshot_check_cols.BaseSnapshotCheckCols): ...


class TestSnapshotTimestamp(test_snapshot_timestamp.BaseSnapshotTimestamp): ...


class TestSimpleSnapshot(test_snapshot.BaseSimpleSnapshot): ...


class TestSnapshotCheck(test_snapshot.BaseSnapshotCheck): ...
