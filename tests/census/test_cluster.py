"""A Dask cluster of our own, on loopback and with no dashboard."""

import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.census.test_checkpoint import after
from tests.census.test_table import summary
from tests.support.test_workers import ROOT, act, alive, pid_in
from verify.census import census
from verify.kernel.errors import Malformed, Undecided
from verify.support import workers as executors
from verify.support.workers import Lost, workers

distributed = pytest.importorskip("distributed")
LOOPBACK = "127.0.0.1"
WORKER = f"""
import asyncio, multiprocessing, sys
import distributed

distributed.utils._get_ip = lambda *args, **kwargs: "{LOOPBACK}"
multiprocessing.current_process().daemon = True  # as under Dask's nanny

async def main():
    async with distributed.Worker(sys.argv[1], nthreads=1, host="{LOOPBACK}", dashboard=False) as worker:
        await worker.finished()

asyncio.run(main())
"""


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Dask learns its own address by aiming a socket at an outside one."""
    monkeypatch.setattr(distributed.utils, "_get_ip", lambda *args, **kwargs: LOOPBACK)


@pytest.fixture
def cluster(tmp_path):
    """The cluster, and its two worker processes."""
    settings = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    with ExitStack() as stack:
        local = stack.enter_context(
            distributed.LocalCluster(n_workers=0, host=LOOPBACK, dashboard_address=None, scheduler_kwargs=settings)
        )
        processes = []
        for _ in range(2):
            command = [sys.executable, "-c", WORKER, local.scheduler_address]
            processes.append(stack.enter_context(subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL)))
            stack.callback(processes[-1].kill)
        local.wait_for_workers(2, timeout=120)
        yield local, processes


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


def test_an_address_where_no_scheduler_listens(monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind((LOOPBACK, 0))
        with pytest.raises(Malformed, match="no Dask scheduler answers"):
            census(2, scheduler=f"tcp://{LOOPBACK}:{ours.getsockname()[1]}")
