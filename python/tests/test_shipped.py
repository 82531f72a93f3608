"""What is shipped beside the code: the engine's machine code, the manual's snippets, and the notebooks."""

import json
import re
from pathlib import Path

import pytest
from matplotlib import image, pyplot

ROOT = Path(__file__).parents[2]


def test_native_has_the_digits_of_wasm(averager):
    options = {"method": "simulation", "at": 5, "walkers": 100, "threads": 1}
    native, wasm = (averager.evolve(**options, backend=backend) for backend in ("native", "wasm"))
    assert native.effort.backend == "native"
    assert native.snapshots[0].mean["w"] == wasm.snapshots[0].mean["w"]


def test_png(averager, tmp_path):
    [path] = averager.evolve(method="moments", at=range(5)).save(tmp_path / "moved.png", width=400)
    pixels = image.imread(path)
    assert pixels.shape[1] >= 800
    assert pixels.std() > 0


@pytest.mark.filterwarnings("ignore:.*on-bound:weightspace.WeightspaceWarning")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall("```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
    pyplot.close("all")


def test_notebooks_are_stored_without_outputs():
    notebooks = [json.loads(path.read_text()) for path in (ROOT / "python/notebooks").glob("*.ipynb")]
    cells = [cell for notebook in notebooks for cell in notebook["cells"]]
    assert cells
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
