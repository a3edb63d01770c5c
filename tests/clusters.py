"""A Dask cluster of our own, on loopback and with no dashboard."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from unittest import mock

import pytest

from tests.common import ROOT

distributed = pytest.importorskip("distributed")
LOOPBACK = "127.0.0.1"
WORKER = f"""
import asyncio, multiprocessing, sys
import distributed

distributed.utils._get_ip = lambda *args, **kwargs: "{LOOPBACK}"
multiprocessing.current_process().daemon = True  # as under Dask's nanny

async def main():
    address, threads = sys.argv[1:]
    async with distributed.Worker(address, nthreads=int(threads), host="{LOOPBACK}", dashboard=False) as worker:
        await worker.finished()

asyncio.run(main())
"""


def only_loopback():
    """Dask learns its own address by aiming a socket at an outside one."""
    return mock.patch.object(distributed.utils, "_get_ip", lambda *args, **kwargs: LOOPBACK)


@contextmanager
def local_cluster(workers, threads):
    """The cluster, and its worker processes."""
    settings = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    options = {"cwd": ROOT, "env": {**os.environ, "PYTHONPATH": str(ROOT)}, "stderr": subprocess.DEVNULL}
    with only_loopback(), ExitStack() as stack:
        local = stack.enter_context(
            distributed.LocalCluster(n_workers=0, host=LOOPBACK, dashboard_address=None, scheduler_kwargs=settings)
        )
        processes = []
        for _ in range(workers):
            command = [sys.executable, "-c", WORKER, local.scheduler_address, str(threads)]
            processes.append(stack.enter_context(subprocess.Popen(command, **options)))
            stack.callback(processes[-1].kill)
        local.wait_for_workers(workers, timeout=120)
        yield local, processes
