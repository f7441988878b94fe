"""Several processes and a Dask cluster, on loopback, give what one process gives."""

import re
import threading
import time

import distributed
import pytest
from threadpoolctl import threadpool_limits

import gazecoref
from gazecoref.collect.demo import write_demo
from tests.study.builders import asc, result_bytes, trial, write_study
from tests.support import cli


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = write_demo(tmp_path_factory.mktemp("study"), participants=6, samples=False)
    with (folder / "study.toml").open("a", encoding="utf-8") as settings:
        settings.write('[benchmark]\nmodels = ["baseline"]\ncurve_draws = 0\n')
    gazecoref.run(folder)
    return folder


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as started,
        distributed.Client(started, set_as_default=False) as client,
    ):
        yield client


def test_jobs(study, tmp_path):
    assert cli("run", study, "--out", tmp_path, "--jobs", 2).exit_code == 0

    assert result_bytes(tmp_path) == result_bytes(study / "results")


def test_the_whole_benchmark_on_two_cores_and_with_other_threads(tmp_path):
    study = write_demo(tmp_path / "study", participants=6, samples=False)
    gazecoref.run(study, tmp_path / "one", models=["svm-rbf"])

    with threadpool_limits(4):
        result = gazecoref.run(study, tmp_path / "two", models=["svm-rbf"], jobs=2)

    assert result["soft"]["applied"].all() and len(result["curve"])
    assert result_bytes(tmp_path / "two") == result_bytes(tmp_path / "one")


def test_threads_of_a_worker_keep_their_warnings_apart(tmp_path):
    names = [f"p{number}.asc" for number in range(1, 9)]
    cut_off = {
        f"recordings/{name}": asc(trial(at=10_000 * number)) + "MSG"
        for number, name in enumerate(names, 1)
    }
    study = write_study(tmp_path, cut_off)
    options = {"n_workers": 1, "threads_per_worker": 4, "dashboard_address": "127.0.0.1:0"}

    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as started,
        pytest.warns(gazecoref.InputWarning),
    ):
        result = gazecoref.profile(study, scheduler=started.scheduler_address)

    cut = [warning for warning in result.warnings if "cut off" in warning]
    assert [set(re.findall(r"p\d\.asc", warning)) for warning in cut] == [{n} for n in names]


def test_a_cluster_whose_worker_is_killed_midway(study, cluster, tmp_path):
    nanny = cluster.cluster.workers[0]
    victim, killed = nanny.process.process, []

    def kill_when_busy():
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and not killed:
            if cluster.processing().get(nanny.worker_address):
                killed.append(cluster.sync(victim.kill))
            time.sleep(0.02)

    killer = threading.Thread(target=kill_when_busy)
    killer.start()
    done = cli("run", study, "--out", tmp_path, "--scheduler", cluster.scheduler.address)
    killer.join()

    assert (done.exit_code, len(killed), victim.is_alive()) == (0, 1, False)
    assert result_bytes(tmp_path) == result_bytes(study / "results")
