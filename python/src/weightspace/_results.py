"""The result of each question. The engine writes, tabulates and words them, so they are as the command's."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import _engine
from ._frames import Floats, decode
from ._records import Answered, Estimate, Point, Record, Snapshot, Tuned, plain, snake

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

PathLike = str | os.PathLike[str]
Scale = Literal["linear", "log"]


class Result(Record):
    """What a question returns. It can be saved, plotted, pickled, and shown in a notebook."""

    command: str
    model: Record
    settings: dict[str, Any]
    """The options that reproduce it, as keyword arguments."""
    warnings: list[Record]

    def __init__(self, frame: bytes, recipe: _engine.Recipe | None = None, fields: Any = None) -> None:
        super().__init__(fields or decode(frame)["value"])
        self._frame, self._recipe = frame, recipe

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._frame,)

    def _make(self, key: str, value: Any) -> Any:
        if key == "settings":
            return {snake(name): plain(option) for name, option in value.items()}
        return super()._make(key, value)

    def _view(self, operation: str) -> Any:
        return _engine.call(operation, {"frame": self._frame}).value

    def save(
        self, path: PathLike, *, width: int | None = None, x_scale: Scale | None = None, y_scale: Scale | None = None
    ) -> list[Path]:
        """Writes `.json`, `.csv`, `.npz`, `.html`, `.svg` or `.png`, as the command's `--out`, and returns the paths.

        The result of `tune` can also be written as a `.yaml` model. `width` is that of a picture, in pixels.
        `x_scale` and `y_scale` choose the axes of its figures, and of a page's. `load_result` opens the `.json`.
        """
        given = {"width": width, "xScale": x_scale, "yScale": y_scale}
        options = {name: value for name, value in given.items() if value is not None}
        arguments = {"frame": self._frame, "path": os.path.expanduser(path), "options": options}
        written = _engine.call("write", arguments, recipe=self._recipe, folder=os.getcwd()).value
        return [Path(name) for name in written]

    def _columns(self) -> dict[str, Any]:
        users = self._fields.get("settings", {}).get("over", {})
        columns = {}
        for name, cells in self._view("table"):
            kind, dot, rest = name.partition(".")
            if name == "quantity" and name not in users:
                cells = [snake(cell) for cell in cells]
            columns[name if name in users else snake(kind) + dot + rest] = cells
        return columns

    def to_pandas(self) -> DataFrame:
        """The table of the `.csv` file. A sweep has a row for each point and method; a question, for each number."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def plot(
        self, ax: Axes | None = None, *, y: str | None = None, label: str | None = None, color: Any = None
    ) -> Axes:
        """Draws the main view with matplotlib, in `ax` or a new figure, and returns the Axes.

        `y` chooses what is drawn: a weight such as "w[1]"; for `evolve`, also "cost" or a formula of `expect`; for
        `sweep`, a column of `to_pandas()`; for `tune`, a tuned name, or "objective" for a schedule's learning curves.
        `label` and `color` tell this result from others in the same Axes.
        """
        from ._plots import draw

        return draw(self, ax, y, label, color)

    def __repr__(self) -> str:
        return str(self._view("text"))

    def _repr_html_(self) -> str:
        return str(self._view("html"))


class EvolveResult(Result, Answered):
    """Where the weights are after each of `steps`. `mean["w"].value[k]` is `snapshots[k].mean["w"].value`."""

    steps: Floats
    snapshots: list[Snapshot]
    mean: Mapping[str, Estimate]
    variance: Mapping[str, Estimate]
    expect: dict[str, Estimate]
    landscape: Record | None


class EquilibriumResult(Result, Answered):
    """Where the weights settle."""

    exists: bool | None
    mean: Mapping[str, Estimate]
    variance: Mapping[str, Estimate]
    covariance: Estimate | None
    expect: dict[str, Estimate]
    relaxation: Estimate | None
    tail_index: Estimate | None
    landscape: Record | None


class PassageResult(Result, Answered):
    """How long until the weights first reach a target, and which."""

    arrives: Estimate | None
    mean: Estimate | None
    quantiles: dict[float, Estimate | None]
    within: dict[int, Estimate | None]
    targets: dict[str, Estimate | None]
    landscape: Record | None


class InspectResult(Result):
    """The rule itself: its drift and diffusion, its optima, and the rates at which it is stable."""

    point: Record
    optima: list[Record] | None
    stability: Record | None
    sections: list[Record]
    densities: Record | None


class ReportResult(Result):
    """The result of each question, or None where it does not fit the model."""

    inspect: InspectResult | None
    evolve: EvolveResult | None
    equilibrium: EquilibriumResult | None
    passage: PassageResult | None

    def _make(self, key: str, value: Any) -> Any:
        if key not in RESULTS or value is None:
            return super()._make(key, value)
        return result_of(_engine.call("part", {"frame": self._frame, "name": key}), self._recipe)


class SweepResult(Result):
    """One `question`, answered at each of `points`. The last name in `over` changes fastest."""

    question: str
    points: list[Point]
    barriers: list[Record]


class TuneResult(Result):
    """The `best` settings or schedule. A schedule has the best of the usual forms beside it, as `baselines`."""

    question: str
    best: Tuned
    baselines: dict[str, Tuned] | None
    trials: Record | None


RESULTS: dict[str, type[Result]] = {
    "evolve": EvolveResult,
    "equilibrium": EquilibriumResult,
    "passage": PassageResult,
    "inspect": InspectResult,
    "report": ReportResult,
    "sweep": SweepResult,
    "tune": TuneResult,
}


def result_of(reply: _engine.Reply, recipe: _engine.Recipe | None = None) -> Any:
    return RESULTS[reply.value["command"]](reply.frame, recipe, reply.value)


def load_result(path: PathLike) -> Any:
    """Opens a result that `save` or the command wrote as `.json`, or the finished points of a sweep's store."""
    return result_of(_engine.call("read", {"path": os.path.expanduser(path)}, folder=os.getcwd()))
