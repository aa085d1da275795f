import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from platformdirs import user_cache_path

import kit
from mqc import api
from mqc.cli.main import main
from mqc.keys import digest
from remembered import remember_results

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("MQC_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"no test data in {folder}; MQC_TEST_DATA names its place")
    return folder


@pytest.fixture(scope="session")
def datasets(shared):
    """DAVIS, SegTrack and the rest, unpacked once into the user's cache."""
    sizes = [(path.name, path.stat().st_size) for path in sorted((shared / "data/packed").rglob("*.*"))]
    folder = user_cache_path("mqc-gui") / f"test-data-{digest(sizes)}"
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            partial = folder.with_suffix(f".{os.getpid()}")
            subprocess.run([sys.executable, shared / "data/unpack", partial], check=True)
            partial.rename(folder)
    return folder


@pytest.fixture(scope="session", autouse=True)
def _no_waiting_for_the_disk():
    """It guards against a power cut, which no test has."""
    connect = sqlite3.connect

    def unsynced(*arguments, **options):
        connection = connect(*arguments, **options)
        with suppress(sqlite3.DatabaseError):  # The program must be the one to find a file damaged.
            connection.execute("PRAGMA synchronous = OFF")
        return connection

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: None)
        patch.setattr(sqlite3, "connect", unsynced)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MQC_HOME", str(tmp_path / "home"))


@pytest.fixture
def quick(request, monkeypatch):
    """The stand-ins. Unless the test is marked `afresh`, flows and maps that were computed before are looked up."""
    if not request.node.get_closest_marker("afresh"):
        remember_results(monkeypatch)
    with kit.quick_models():
        yield


@pytest.fixture(scope="session")
def _analyzed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analyzed")
    with kit.quick_models():
        api.run(kit.write_clip(folder / "footage/walk"), folder / "project")
    return folder


@pytest.fixture
def project(_analyzed, tmp_path, quick):
    """A finished project of the pausing disc, `walk`, whose footage is in tmp_path/footage/walk."""
    shutil.copytree(_analyzed, tmp_path, dirs_exist_ok=True)
    api.Project(tmp_path / "project", writable=True).close()  # It forgets the place that it was copied from.
    return tmp_path / "project"


@pytest.fixture
def mqc(monkeypatch, capsys):
    """Runs the command, and returns its exit code and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mqc", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return run
