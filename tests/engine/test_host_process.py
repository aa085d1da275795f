"""What the program does to the process that calls it, and to the streams that it is given."""

import ctypes
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import cv2
import torch

import kit
from mqc import api


def test_a_call_puts_back_what_it_changes(quick, tmp_path, monkeypatch):
    def state():
        with ThreadPoolExecutor() as new_thread:
            in_new_thread = new_thread.submit(torch.get_num_threads).result()
        return cv2.getNumThreads(), torch.get_num_threads(), in_new_thread, torch.get_rng_state().tolist()

    monkeypatch.setattr(ctypes, "CDLL", None)  # The allocator is set through it.
    threads = cv2.getNumThreads(), torch.get_num_threads()
    cv2.setNumThreads(3), torch.set_num_threads(3)
    before = state()
    project = api.run(kit.write_clip(tmp_path / "walk", [50, 55, 60]), tmp_path / "project", api.Settings(n=1)).project
    states = [state()]
    api.segment(project, tmp_path / "masks")
    states.append(state())
    cv2.setNumThreads(threads[0]), torch.set_num_threads(threads[1])
    assert states == [before] * 2


def test_redirected_output_holds_any_name(project, tmp_path):
    command = [kit.program("mqc"), "export", project, "-o", tmp_path / "鳥"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stderr.count(b"Traceback")) == (0, 0)
    assert rb"\u9ce5" in done.stdout
