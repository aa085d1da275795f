"""Processes and a real Dask cluster on loopback, with the real models."""

import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import torch
from distributed import LocalCluster

import kit
from mqc import api
from mqc.api import Settings
from mqc.jobs.pools import open_pool
from mqc.progress import silent
from mqc.threads import thread_count

SETTINGS = Settings(n=2)


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    """A small data set, and the export of its serial run."""
    folder = tmp_path_factory.mktemp("serial")
    for seed, name in enumerate("abc"):
        kit.write_clip(folder / "set" / name, [50, 55, 55, 60, 65], seed=seed)
    api.run(folder / "set", folder / "project", SETTINGS, device="cpu")
    return folder / "set", kit.contents(api.export(folder / "project", folder / "out").folder)


def threads_in_use(engine):
    return thread_count(), torch.get_num_threads()


def wait_for_work(project):
    deadline = time.monotonic() + 200
    while not list(project.glob("cache/*.sqlite")):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_killing_the_command_ends_its_processes_and_a_rerun_equals_the_serial_run(serial, tmp_path):
    command = [kit.program("mqc"), "run", serial[0], "-o", tmp_path / "project", "-n", "2", "--device", "cpu,cpu"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        wait_for_work(tmp_path / "project")
        workers = psutil.Process(process.pid).children()
        process.kill()
    deadline = time.monotonic() + 30
    for worker in workers:
        while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    assert len(workers) >= 2
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    assert kit.contents(api.export(tmp_path / "project", tmp_path / "out").folder) == serial[1]


def test_a_cluster_equals_the_serial_run_though_a_worker_is_killed(serial, tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(**options, worker_dashboard_address="127.0.0.1:0") as cluster,
        ThreadPoolExecutor(1) as background,
    ):
        running = background.submit(
            api.run, serial[0], tmp_path / "project", SETTINGS, device="cpu", scheduler=cluster.scheduler_address
        )
        wait_for_work(tmp_path / "project")
        busy = next(address for address, worker in cluster.scheduler.workers.items() if worker.processing)
        os.kill(next(nanny.pid for nanny in cluster.workers.values() if nanny.worker_address == busy), signal.SIGKILL)
        assert list(running.result(200).sequences) == ["a", "b", "c"]
        assert busy not in cluster.scheduler.workers
    assert kit.contents(api.export(tmp_path / "project", tmp_path / "out").folder) == serial[1]


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_scheduler_that_isnt_there_is_named_and_no_project_is_made(mqc, serial, tmp_path, monkeypatch):
    monkeypatch.setattr("mqc.jobs.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{refusing.getsockname()[1]}"
        code, printed = mqc("run", serial[0], "-o", tmp_path / "project", "--scheduler", address)
    assert code == 1
    assert f"Can't reach a Dask scheduler at {address}" in printed
    assert not (tmp_path / "project").exists()


def test_the_cores_that_openmp_grants_are_shared_out_among_the_jobs(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    with open_pool("cpu", 2, None, silent) as pool:
        assert pool.call(threads_in_use) == (3, 3)
