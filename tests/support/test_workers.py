import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from verify.kernel.errors import Malformed
from verify.support.workers import Lost, workers

ROOT = Path(__file__).parents[2]


def act(order):
    if order == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if order == "exit":
        os._exit(0)
    if order == "start":
        return subprocess.Popen(["sleep", "600"]).pid
    if order == "raise":
        raise TimeoutError("the task's own")
    if order == "nest":
        with workers(2) as pool:
            return sorted(result for _, result in pool.map(abs, [-1, -2]))
    if isinstance(order, Path):
        order.write_text(str(os.getpid()))
        time.sleep(600)
    return os.getpid()


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(test, seconds=60):
    deadline = time.monotonic() + seconds
    while not test():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def pid_in(path):
    eventually(lambda: path.exists() and path.read_text())
    return int(path.read_text())


def test_one_job_with_no_budget_runs_here():
    with workers(1) as pool:
        assert list(pool.map(act, ["pid"])) == [("pid", os.getpid())]


@pytest.mark.parametrize("items", [[], range(-20, 0), iter(range(-5, 0))])
def test_every_item_comes_back_once_with_its_result(items):
    expected = len(items) if hasattr(items, "__len__") else 5
    with workers(2) as pool:
        assert sorted(pool.map(abs, items)) == [(-n, n) for n in range(expected, 0, -1)]


def test_a_task_past_its_budget_is_killed_and_the_rest_go_on(tmp_path):
    with workers(1) as pool:
        results = dict(pool.map(act, [tmp_path / "pid", "pid"], budget=1))
        assert not alive(pid_in(tmp_path / "pid"))
    assert results[tmp_path / "pid"] == Lost("no answer in 1 s", timed_out=True)
    assert results["pid"] != os.getpid() and isinstance(results["pid"], int)


def test_a_process_that_dies_loses_only_its_task():
    with workers(2) as pool:
        results = dict(pool.map(act, ["die", 1, 2, 3, 4, 5]))
    assert results.pop("die") == Lost("its process died with exit code -9")
    assert [type(pid) for pid in results.values()] == [int] * 5


def test_a_process_that_exits_with_0_is_lost_too():
    with workers(2) as pool:
        assert list(pool.map(act, ["exit"])) == [("exit", Lost("its process died with exit code 0"))]


def test_what_a_task_starts_ends_with_its_pool():
    with workers(2) as pool:
        [(_, pid)] = pool.map(act, ["start"])
    eventually(lambda: not alive(pid))


def test_a_process_serves_one_group():
    with workers(1) as pool:
        pids = dict(pool.map(act, [1, 3, 2, 4], group=lambda n: n % 2))
    assert pids[1] == pids[3] != pids[2] == pids[4] != os.getpid()


def test_under_spawn_a_script_needs_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text("""if True:
        import multiprocessing
        from tests.small_models import fraction
        from verify.census import census
        from verify.models import computes
        multiprocessing.set_start_method("spawn")
        outcome = computes(fraction(), max_len=2, jobs=2).settle()
        print(outcome.verdict, census(3, jobs=2)[2].cores == census(3)[2].cores)
    """)
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True, timeout=300)
    assert (done.stdout, done.stderr) == ("proved True\n", "")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_tasks_exception_is_raised_and_not_taken_for_the_budget(jobs):
    with workers(jobs) as pool, pytest.raises(TimeoutError, match="the task's own"):
        list(pool.map(act, ["raise"]))


def test_a_task_may_use_workers():
    with workers(2) as pool:
        assert list(pool.map(act, ["nest"])) == [("nest", [1, 2])]


def test_leaving_early_ends_the_running_tasks(tmp_path):
    with workers(2) as pool:
        results = pool.map(act, [tmp_path / "pid", "pid"])
        assert next(results)[0] == "pid"
        pid = pid_in(tmp_path / "pid")
    assert not alive(pid)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_its_parent(tmp_path, ending):
    script = """if True:
        import signal, sys
        from pathlib import Path
        from tests.support.test_workers import act, workers
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with workers(2) as pool:
            list(pool.map(act, [Path(name) for name in sys.argv[1:]]))
    """
    paths = [tmp_path / "a", tmp_path / "b"]
    with subprocess.Popen([sys.executable, "-c", script, *paths], cwd=ROOT, stderr=subprocess.DEVNULL) as parent:
        pids = [pid_in(path) for path in paths]
        parent.send_signal(ending)
    eventually(lambda: not any(map(alive, pids)))


def test_no_jobs_is_refused():
    with pytest.raises(Malformed, match="at least 1"), workers(0):
        pass


def test_without_the_extra_a_scheduler_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(Malformed, match=r"weightproof\[dask\]"), workers(scheduler="never used"):
        pass
