"""What the Python package adds to the library's own time. With the package installed: python bench/python.py"""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import weightspace as ws

ROWS, CALLS, TABLES = 1_000_000, 200, 5
MODEL: dict[str, Any] = {"weights": {"w": 0}, "data": {"x": "normal(0, 1)"}, "loss": "(x - w)^2 / 2", "rate": 0.1}
OPTIONS: dict[str, Any] = {"method": "moments", "at": 10}
IN_NODE = f"""
import {{ createEngine, defineModel }} from "weightspace";
const [engine, model, seconds] = [createEngine(), defineModel({json.dumps(MODEL)}), []];
for (let k = 0; k < {CALLS}; k++) {{
  const start = performance.now();
  await engine.evolve(model, {json.dumps(OPTIONS)});
  seconds.push((performance.now() - start) / 1000);
}}
console.log(JSON.stringify(seconds));
"""


def timed(action: Callable[[], object], times: int) -> list[float]:
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return seconds


def show(task: str, seconds: list[float]) -> None:
    print(f"| {task} | {1000 * statistics.median(seconds):.1f} | {1000 * min(seconds):.1f} |")


def show_table(width: int) -> None:
    random = np.random.default_rng(1)
    shape = (width,) if width > 1 else ()
    table = {"x": random.normal(size=(ROWS, *shape)), "y": random.normal(size=ROWS)}
    loss = f"(y - {'dot(w, x)' if shape else 'w * x'})^2 / 2"
    seconds = timed(lambda: ws.Model(weights={"w": np.zeros(shape)}, table=table, loss=loss, rate=0.01), TABLES)
    show(f"A model of {ROWS:,} rows of {width + 1} numbers", seconds)


print("| task | median, ms | least, ms |\n|---|---|---|")
show("Starting the engine", timed(lambda: (ws.shutdown(), ws.Model(**MODEL)), TABLES))
model = ws.Model(**MODEL)
show("A small question from Python", timed(lambda: model.evolve(**OPTIONS).mean["w"], CALLS))
command = ["node", "--input-type=module", "--eval", IN_NODE]
show("The same within Node", json.loads(subprocess.check_output(command, cwd=Path(__file__).parent)))
for width in (1, 3, 10):
    show_table(width)
