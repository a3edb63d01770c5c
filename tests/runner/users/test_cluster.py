"""Users' claims on a Dask worker with four threads, whose folder is not the user's."""

from pathlib import Path

import psutil

from tests.clusters import local_cluster
from tests.support.test_workers import eventually
from tests.users import bounded, save
from verify.census import census


def test_a_cluster_gives_what_local_processes_give(verify):
    for name, bound in (("a", 1), ("b", -1)):
        save(f"{name}/config.py", f"N = {bound}")
        save(f"{name}/claims.py", bounded(name, "__import__('config').N"))
    save("exits.py", 'import os\nClaim("exits", lambda: os._exit(0), "")')
    with local_cluster(workers=1, threads=4) as (local, [worker]):
        options = "--scheduler", local.scheduler_address, "--json"
        done = verify("prove", ".", "--out", "a/proofs", *options)
        assert (done.code, done.verdicts) == (2, {"a": "proved", "b": "refuted", "exits": "unknown"})
        assert Path("a/proofs/b.json.gz").exists()
        assert "z3" in verify("all", "a/claims.py", *options).claims["a"]["checked_by"]
        save("a/config.py", "N = 0")
        assert "stale" in verify("all", "a/claims.py", *options).claims["a"]["detail"]
        assert census(3, scheduler=local.scheduler_address)[2].cores == census(3)[2].cores
        # All that is left is multiprocessing's resource tracker.
        eventually(lambda: len(psutil.Process(worker.pid).children()) <= 1)
