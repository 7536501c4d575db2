"""The suite on snapshots of dbt-tests-adapter."""

from dbt.tests.adapter.simple_snapshot import test_snapshot

pytest_plugins = ["dbt.tests.fixtures.project"]


class TestSimpleSnapshot(test_snapshot.BaseSimpleSnapshot): ...


class TestSnapshotCheck(test_snapshot.BaseSnapshotCheck): ...
