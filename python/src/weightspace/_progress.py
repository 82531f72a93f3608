"""A progress bar for work that turns out to be long."""

import time
from importlib.util import find_spec
from typing import Any

# In seconds. Work that ends sooner shows no bar, and does not import tqdm.
QUIET = 0.5


class Bar:
    def __init__(self) -> None:
        self._due = time.monotonic() + QUIET
        self._bar: Any = None

    def update(self, progress: dict[str, Any]) -> None:
        if self._bar is None:
            if progress["done"] >= 1 or time.monotonic() < self._due or find_spec("tqdm") is None:
                return
            from tqdm.auto import tqdm

            self._bar = tqdm(total=1, leave=False, bar_format="{l_bar}{bar}| {elapsed}")
        if "points" in progress:
            task = f"{progress['finished']} of {progress['points']} points"
        else:
            task = progress.get("task") or f"{progress['question']} by {progress['method']}"
        self._bar.n = min(progress["done"], 1)
        self._bar.set_description(task)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
