"""The census and the workers' contract, on a Dask cluster."""

import socket

import pytest

from tests.census.test_checkpoint import after
from tests.census.test_table import summary
from tests.clusters import LOOPBACK, local_cluster, only_loopback
from tests.support.test_workers import act, alive, eventually, pid_in
from verify.census import census
from verify.kernel.errors import Malformed, Undecided
from verify.support import workers as executors
from verify.support.workers import Lost, workers


@pytest.fixture
def cluster():
    with local_cluster(workers=2, threads=1) as found:
        yield found


def test_a_worker_killed_in_mid_run_changes_nothing_and_a_lost_scheduler_gives_no_table(cluster):
    local, processes = cluster
    rows = census(5, scheduler=local.scheduler_address, progress=after(12, processes[0].kill))
    assert processes[0].wait(10) < 0 and len(local.scheduler.workers) == 1
    assert summary(rows) == summary(census(5))
    with pytest.raises(Undecided, match="scheduler was lost"):
        census(5, scheduler=local.scheduler_address, progress=after(2, local.close))


def test_budgets_deaths_and_exceptions_are_as_on_local_processes(cluster, tmp_path):
    with workers(scheduler=cluster[0].scheduler_address) as pool:
        assert dict(pool.map(act, ["die", "nest"], budget=100)) == {
            "die": Lost("its process died with exit code -9"),
            "nest": [1, 2],
        }
        [(_, result)] = pool.map(act, [tmp_path / "pid"], budget=2)
        assert result.timed_out
        assert not alive(pid_in(tmp_path / "pid"))
        with pytest.raises(TimeoutError, match="the task's own"):
            list(pool.map(act, ["raise"]))
        results = pool.map(act, [tmp_path / "left", "pid"])
        next(results)
        left = pid_in(tmp_path / "left")
    eventually(lambda: not alive(left))


def test_an_address_where_no_scheduler_listens(monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.3)
    with only_loopback(), socket.socket() as ours:
        ours.bind((LOOPBACK, 0))
        with pytest.raises(Malformed, match="no Dask scheduler answers"):
            census(2, scheduler=f"tcp://{LOOPBACK}:{ours.getsockname()[1]}")
