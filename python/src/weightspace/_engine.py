"""The one engine: a child process that runs the TypeScript library, and speaks over its standard streams."""

import atexit
import os
import re
import shutil
import subprocess
import tempfile
import threading
import uuid
import weakref
from collections import deque
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from ._errors import EngineError, ModelError, Position
from ._frames import HEAD, decode, encode

OLDEST_NODE = (20, 19)
HOW_TO_GET_NODE = (
    "weightspace needs Node.js 20.19 or later. Install it with `conda install -c conda-forge nodejs`, or from "
    "https://nodejs.org. Then put `node` on the PATH, or set WEIGHTSPACE_NODE to its path."
)
# In seconds. An engine that is writing a file takes a moment to remove its draft.
GRACE = 0.5
# In bytes, of what an engine that died has printed.
LAST_WORDS = 2000


class Reply(NamedTuple):
    """A value, and the frame that it came in, by which it can be sent back."""

    value: Any
    frame: bytes


Listeners = Mapping[str, Callable[[Reply], object]]


def _node() -> str:
    name = os.environ.get("WEIGHTSPACE_NODE")
    node = shutil.which(name or "node")
    if node is None:
        cause = f"WEIGHTSPACE_NODE is {name!r}, which is no program." if name else "There is no `node` on the PATH."
        raise EngineError(f"{cause} {HOW_TO_GET_NODE}")
    run = subprocess.run([node, "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if run.returncode != 0:
        raise EngineError(f"{node} does not start. {HOW_TO_GET_NODE}\n{run.stderr}".strip())
    printed = run.stdout
    version = re.match(r"v(\d+)\.(\d+)", printed)
    if version is None or (int(version[1]), int(version[2])) < OLDEST_NODE:
        raise EngineError(f"{node} is {printed.strip() if version else 'not Node.js'}. {HOW_TO_GET_NODE}")
    return node


def _server() -> Path:
    """A wheel has the engine inside the package. An editable install uses the checkout's build."""
    package = Path(__file__).resolve().parent
    root = package / "engine" if (package / "engine").is_dir() else package.parents[2]
    server = root / "dist" / "server.js"
    if not server.is_file():
        raise EngineError(f"There is no {server}. In a checkout, run `npm ci`, which builds it.")
    return server


class _Process:
    def __init__(self) -> None:
        command = [_node(), str(_server())]
        self.log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        # With no buffers, a fork has nothing to flush. In a session of its own, the engine does not hear Ctrl-C.
        self.child = subprocess.Popen(
            command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log, start_new_session=True
        )
        assert self.child.stdin and self.child.stdout
        self.input, self.output = self.child.stdin, self.child.stdout
        self.is_stopped = False
        self.models: set[str] = set()
        # By request, the messages that came while a callback was waiting for an answer of its own.
        self.waiting: dict[int, deque[tuple[Any, bytes]]] = {}

    def send(self, frame: bytes) -> None:
        rest = memoryview(frame)
        try:
            while rest:
                rest = rest[self.input.write(rest) :]
        except OSError:
            raise self._death() from None

    def receive(self, request: int) -> tuple[Any, bytes]:
        while not self.waiting[request]:
            head = self._read(HEAD.size)
            frame = head + self._read(sum(HEAD.unpack(head)))
            message = decode(frame)
            self.waiting[message["id"]].append((message, frame))
        return self.waiting[request].popleft()

    def _read(self, size: int) -> bytes:
        parts = []
        while size > 0:
            if self.output.closed:
                raise EngineError("The engine was shut down.")
            parts.append(self.output.read(min(size, 1 << 20)))
            if not parts[-1]:
                raise self._death()
            size -= len(parts[-1])
        return b"".join(parts)

    def _death(self) -> EngineError:
        status = self.child.wait()
        if self.is_stopped:
            return EngineError("The engine was shut down.")
        self.log.seek(0)
        printed = self.log.read()[-LAST_WORDS:].decode(errors="replace")
        how = f"by signal {-status}" if status < 0 else f"with status {status}"
        return EngineError(f"The engine ended {how}. The next call starts a new one.\n{printed}".strip())

    def stop(self) -> None:
        self.is_stopped = True
        self.child.terminate()
        try:
            self.child.wait(GRACE)
        except subprocess.TimeoutExpired:
            self.child.kill()
            self.child.wait()
        self.close()

    def close(self) -> None:
        for stream in (self.input, self.output, self.log):
            stream.close()


class Recipe:
    """All that makes a model, so that any engine can make it again: after a crash, in a fork, or from a pickle."""

    def __init__(self, **given: object) -> None:
        self._identify()
        self.folder = os.getcwd()
        self.given = encode(given)
        self.found: dict[str, Any] = {}

    def _identify(self) -> None:
        self.key = uuid.uuid4().hex
        weakref.finalize(self, _released.append, self.key)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._identify()


_process: _Process | None = None
_lock = threading.RLock()
_requests = count()
_released: deque[str] = deque()


def call(
    operation: str,
    arguments: Mapping[str, object] | None = None,
    *,
    recipe: Recipe | None = None,
    listeners: Listeners | None = None,
    folder: str | None = None,
) -> Reply:
    """Has the engine do one of the operations of src/server/operations.ts. Threads take turns."""
    with _lock:
        process = _running()
        if recipe is not None:
            _define(process, recipe)
            arguments = {**(arguments or {}), "key": recipe.key}
        return _exchange(process, operation, arguments, listeners or {}, folder)


def define(recipe: Recipe) -> None:
    """Makes a model for the first time, which checks it."""
    with _lock:
        _define(_running(), recipe)


def _running() -> _Process:
    global _process
    if _process is None or _process.child.poll() is not None:
        shutdown()
        _process = _Process()
    return _process


def _define(process: _Process, recipe: Recipe) -> None:
    if recipe.key not in process.models:
        arguments = {"key": recipe.key, "folder": recipe.folder, "given": recipe.given, "found": recipe.found}
        recipe.found = _exchange(process, "define", arguments, {}, None).value
        process.models.add(recipe.key)


def _exchange(process: _Process, operation: str, arguments: object, listeners: Listeners, folder: str | None) -> Reply:
    request = next(_requests)
    released = [_released.popleft() for _ in range(len(_released))]
    process.models.difference_update(released)
    head = {"id": request, "operation": operation, "released": released, **({"folder": folder} if folder else {})}
    frame = encode({**head, "input": arguments})
    process.waiting[request] = deque()
    try:
        process.send(frame)
        message, frame = process.receive(request)
        while "event" in message:
            listeners[message["event"]](Reply(message["value"], frame))
            message, frame = process.receive(request)
    except BaseException:
        # Only the end of its process stops a question at once, whatever it is in the middle of.
        if process is _process:
            shutdown()
        raise
    del process.waiting[request]
    error = message.get("error")
    if error is None:
        return Reply(message["value"], frame)
    if "reason" not in error:
        raise EngineError(error["message"])
    position = error.get("position")
    raise ModelError(error["message"], error["reason"], Position(**position) if position else None)


def shutdown() -> None:
    """Ends the engine, and any question under way. Models and results stay valid, and the next call starts another."""
    global _process
    process, _process = _process, None
    if process is not None:
        process.stop()


def _disown() -> None:
    """In a fork, the engine is the parent's. Open copies of its pipes would keep it from ending with the parent."""
    global _process, _lock
    process, _process, _lock = _process, None, threading.RLock()
    if process is not None:
        process.child.returncode = 0
        process.close()


atexit.register(shutdown)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
