import importlib
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import repeat

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from cml_core import SettingError, progress
from cml_core.evaluation import Protocol, compare, trials, workers
from cml_core.evaluation.experiment import Experiment
from cml_core.evaluation.trials import prepare

METHODS = ["br", "cc", "iblr:n_neighbors=3/9", "cmm", ExtraTreesClassifier(5)]
PROTOCOL = Protocol()


@pytest.fixture(scope="module")
def serial(small):
    return compare(small, METHODS, PROTOCOL)


def assert_same_figures(found, expected):
    figures = [each.scores().drop(columns=["fit_seconds", "predict_seconds"]) for each in (found, expected)]
    pd.testing.assert_frame_equal(*figures, check_exact=True)
    for key, run in expected.runs.items():
        assert np.array_equal(found.runs[key].tally.score_millionths, run.tally.score_millionths)


def test_processes_give_exactly_the_serial_figures(small, serial):
    assert_same_figures(compare(small, METHODS, PROTOCOL, jobs=2), serial)


def test_each_process_has_one_thread_whatever_the_environment_says(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    assert set(workers.in_processes(os.getenv, [("OPENBLAS_NUM_THREADS",)] * 2, 2)) == {"1"}


def test_a_fit_has_one_thread_and_the_limit_is_lifted_after_it():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        with workers.one_thread():
            assert threads() == {1}
        assert threads() == {2}


@pytest.mark.filterwarnings("error::UserWarning")
def test_processes_can_be_cancelled(small):
    def cancel(_):
        raise progress.Cancelled

    experiment = Experiment(prepare([small], PROTOCOL), METHODS)
    with pytest.raises(progress.Cancelled), progress.watch(cancel):
        experiment.run(jobs=2)
    assert len(experiment.comparison.scores()) == 1


@pytest.fixture
def cluster():
    """A client of a scheduler on loopback, with two workers.

    They have no nanny, which would start a third in place of a killed one.
    """
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **loopback) as local, Client(local, set_as_default=False) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--no-nanny", "--no-dashboard", "--nthreads=1"]
        command += [f"--{name.replace('_', '-')}={value}" for name, value in loopback.items()]
        processes = [subprocess.Popen(command) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=300)
            yield client
        finally:
            for process in processes:
                process.kill()
                process.wait()


def test_a_cluster_that_loses_a_worker_gives_exactly_the_serial_figures(
    small, serial, cluster, tmp_path, monkeypatch
):
    client = cluster
    # The workers have neither: a script travels with its tasks, and a package must be installed.
    (tmp_path / "a_package").mkdir()
    for name in ("a_script.py", "a_package/__init__.py"):
        (tmp_path / name).write_text(
            "from sklearn.tree import DecisionTreeClassifier as T\nclass Tree(T): pass"
        )
    monkeypatch.syspath_prepend(tmp_path)
    own = [importlib.import_module(name).Tree() for name in ("a_script", "a_package")]
    sent = compare(small, own[:1], Protocol("holdout"), scheduler=client.scheduler.address)
    assert sent.scores()["method"].tolist() == ["Tree"]
    with pytest.raises(SettingError, match="Install the estimator's package"):
        compare(small, own[1:], Protocol("holdout"), scheduler=client.scheduler.address)

    def die_in_the_first_fit(marker):
        run_trial = trials.run_trial

        def run_or_die(*arguments):
            with suppress(FileExistsError):
                marker.touch(exist_ok=False)
                os._exit(1)
            return run_trial(*arguments)

        trials.run_trial = run_or_die

    client.run(die_in_the_first_fit, tmp_path / "died")
    found = compare(small, METHODS, PROTOCOL, scheduler=client.scheduler.address)
    assert len(client.nthreads()) == 1
    assert_same_figures(found, serial)


def test_a_scheduler_without_workers_is_explained(small, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(workers, "_WORKER_SECONDS", 0.2)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local,
        pytest.raises(SettingError, match="has no workers"),
    ):
        compare(small, ["prior"], scheduler=local.scheduler_address)


def test_a_lone_worker_gets_the_work_and_a_fit_that_kills_it_ends_the_run():
    import dask
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as local,
    ):
        assert list(workers.on_cluster(os.getpid, [()], local.scheduler_address)) != [os.getpid()]
        with pytest.raises(SettingError, match="died"):
            list(workers.on_cluster(os._exit, [(1,)], local.scheduler_address))
        results = workers.on_cluster(time.sleep, repeat((0.1,)), local.scheduler_address)
        next(results)
        local.close()
        with pytest.raises(SettingError, match=r"closed|died"):
            list(results)


def test_a_scheduler_that_does_not_answer_is_named(small, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(SettingError, match=f"No Dask scheduler answers at {address}"):
            compare(small, ["br"], scheduler=address)


def test_without_dask_the_extra_is_named(small, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SettingError, match=r"\.\[dask\]"):
        compare(small, ["br"], scheduler="unused")
