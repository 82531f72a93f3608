"""The life of the child process."""

import os
import pickle
import select
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import weightspace as ws
from weightspace import _engine

ENDLESS = {"method": "simulation", "at": 1e9, "walkers": 1e5, "budget": 1e7, "threads": 1, "backend": "wasm"}
# In seconds. It only keeps a failure from hanging.
PATIENCE = 60


def variance(model, rate=0.1):
    return model.equilibrium(method="moments", set={"rate": rate}).variance["w"].value


def engine():
    return _engine._process.child


def test_threads_share_one_engine_which_outlives_mistakes(averager):
    variance(averager)
    first = engine()
    with pytest.raises(ws.ModelError):
        variance(averager, "nonsense")
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(variance, [averager] * 3, [0.5, 1, 1.5])) == pytest.approx([1 / 3, 1, 3])
    assert engine() is first


def test_a_model_is_let_go_of(averager):
    copy = pickle.loads(pickle.dumps(averager))
    assert variance(copy) == pytest.approx(1 / 19)
    key = copy._recipe.key
    assert key in _engine._process.models
    del copy
    variance(averager)
    assert key not in _engine._process.models


def test_an_interrupt_stops_the_question(averager):
    variance(averager)
    busy = engine()
    timer = threading.Timer(0.2, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT])
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        averager.evolve(**ENDLESS, progress=False)
    signal.signal(signal.SIGINT, handler)
    assert busy.poll() is not None
    assert variance(averager) == pytest.approx(1 / 19)


def test_after_a_crash_a_model_is_as_it_was_read(tmp_path):
    (tmp_path / "rows.csv").write_text("x\n-1\n1\n")
    text = "weights: {w: 0}\ntable: {file: rows.csv, columns: {x: x}}\nupdate: {w: x - w}\nrate: 0.1"
    (tmp_path / "coin.yaml").write_text(text)
    model = ws.load(tmp_path / "coin.yaml")
    for path in tmp_path.iterdir():
        path.unlink()
    with pytest.raises(ws.EngineError, match="by signal 9"):
        model.evolve(**ENDLESS, on_progress=lambda _: engine().kill())
    assert variance(model) == pytest.approx(1 / 19)
    assert model.name == "coin"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_has_its_own_engine(averager):
    variance(averager)
    parents = engine()
    if (child := os.fork()) == 0:
        try:
            is_right = variance(averager, 1) == pytest.approx(1) and engine().pid != parents.pid
            ws.shutdown()
            os._exit(0 if is_right else 1)
        finally:
            os._exit(2)
    assert variance(averager) == pytest.approx(1 / 19)
    assert os.waitpid(child, 0)[1] == 0
    assert engine() is parents
    assert parents.poll() is None


def test_a_busy_engine_ends_with_a_killed_python():
    """The engine is given a copy of the script's output, which so stays open for as long as either lives."""
    script = f"""
import functools, os, subprocess, sys, weightspace as ws
subprocess.Popen = functools.partial(subprocess.Popen, pass_fds=[os.dup(1)])
assert ws._engine._process is None and not {{"pandas", "matplotlib", "tqdm"}} & set(sys.modules)
def wait(_):
    print("busy", flush=True)
    sys.stdin.read()
ws.load("double-well").evolve(**{ENDLESS}, on_progress=wait)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as python:
        assert python.stdout.readline() == b"busy\n"
        python.kill()
        assert select.select([python.stdout], [], [], PATIENCE)[0]
        assert python.stdout.read() == b""


def test_without_node_it_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.delenv("WEIGHTSPACE_NODE", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ws.EngineError, match="no `node` on the PATH.*conda install"):
        _engine._Process()
    old = tmp_path / "old"
    old.write_text("#!/bin/sh\necho v18.2.0\n")
    old.chmod(0o755)
    monkeypatch.setenv("WEIGHTSPACE_NODE", str(old))
    with pytest.raises(ws.EngineError, match=r"is v18\.2\.0"):
        _engine._Process()
    old.write_text("#!/bin/sh\necho no libnode >&2\nexit 127\n")
    with pytest.raises(ws.EngineError, match="(?s)does not start.*no libnode"):
        _engine._Process()
