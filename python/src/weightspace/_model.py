"""A model, and the questions that can be asked of it."""

import os
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, Literal, Self, Unpack, cast

from numpy.typing import ArrayLike

from . import _engine
from ._errors import ModelError, WeightspaceWarning
from ._options import (
    InspectOptions,
    KramersMoyalOptions,
    LandscapeOptions,
    ModelOptions,
    Options,
    Question,
    SweepOptions,
    TuneOptions,
)
from ._progress import Bar
from ._records import Record, camel, wrapped
from ._results import (
    EquilibriumResult,
    EvolveResult,
    InspectResult,
    PassageResult,
    PathLike,
    ReportResult,
    SweepResult,
    TuneResult,
    result_of,
)
from ._tables import ABOUT_FRAMES, has_frame, table_of

Formula = float | str
WITH_PROGRESS = ("evolve", "equilibrium", "passage", "report", "sweep", "tune")


class Model:
    """A learning rule w ← w + rate · H(w, x) and its data, from the keys of a model file.

    It is checked at once, and keeps a copy of its arrays. Wherever the model file takes a list, an array will do.

    Args:
        weights: Name → a start (a number, an array or a formula), or a dict with `start`, `size`, `range`, `clip`.
        rate: A number, or a formula of constants and the step `n`.
        loss: The formula whose gradient is followed.
        update: Weight → its H, in place of the gradient.
        data: Name → a distribution, such as "normal(0, 1)", drawn for each exemplar.
        table: A dict of arrays with a row for each exemplar, or a DataFrame. For `order`, `holdout`, `test`,
            `standardize` or `missing`, use the model file's form: `{"columns": frame, "order": "shuffle"}`.
        constants: Name → a number, an array or a formula. A question's `set` can replace them.
        let: Name → a formula that other formulas use.
        target: A condition, or name → condition, for `passage`.
        state: Name → a dict with `start` and `next`.
        noise: Name → a distribution, drawn once for each step.
        batch: The exemplars in a step.
        optimizer: A name such as "adam", or a dict with `name` and its parameters.

    Raises:
        ModelError: At the first mistake.

    Example:
        >>> model = Model(weights={"w": 0}, data={"x": "normal(0, 1)"}, loss="(x - w)^2 / 2", rate=0.1)
        >>> model.equilibrium().variance["w"]
    """

    def __init__(
        self,
        *,
        weights: Mapping[str, ArrayLike | Mapping[str, Any]] | None = None,
        rate: Formula | None = None,
        loss: Formula | None = None,
        update: Mapping[str, ArrayLike] | None = None,
        data: Mapping[str, str] | None = None,
        table: Any = None,
        constants: Mapping[str, ArrayLike | Mapping[str, Any]] | None = None,
        let: Mapping[str, ArrayLike] | None = None,
        target: str | Mapping[str, str] | None = None,
        state: Mapping[str, Mapping[str, Any]] | None = None,
        noise: Mapping[str, str] | None = None,
        batch: Formula | None = None,
        momentum: Formula | None = None,
        optimizer: str | Mapping[str, Any] | None = None,
        rule: Literal["gradient", "sign"] | None = None,
        name: str | None = None,
        description: str | None = None,
        version: int | None = None,
        **others: Any,
    ) -> None:
        given = {**locals(), **others}
        keys = {key: value for key, value in given.items() if value is not None and key not in ("self", "others")}
        if table is not None:
            keys["table"] = table_of(table)
        try:
            self._define(definition=keys)
        except ModelError as error:
            if str(error).startswith("table.columns.") and has_frame(table):
                error.add_note(ABOUT_FRAMES)
            raise

    def _define(self, **given: object) -> Self:
        self._recipe = _engine.Recipe(**given)
        _engine.define(self._recipe)
        return self

    @property
    def name(self) -> str | None:
        """The model's own name, or else that of its file."""
        return self._recipe.found.get("name")

    def evolve(self, **options: Unpack[Options]) -> EvolveResult:
        """Where are the weights after the steps `at`? Without `at`, it picks steps that span the transient.

        Every question takes these options, and docs/library.md has the rest.

        Args:
            method: A name or a list: "exact", "simulation", "moments", "gaussian", "fokker-planck", "sde",
                "descent" or "splitting". The default is the best that fits.
            set: Replaces constants, `rate`, `batch` or `momentum`, as in `{"rate": 0.01}`.
            start: Replaces the starts of weights.
            at: A step, or any sequence of them.
            expect: Formulas whose means to report; for a condition, its probability.
            tolerance: The error to work towards.
            budget: The work after which to give up, in seconds of one core.
            walkers: The learners in a simulation.
            progress: False shows no bar.
        """
        return cast(EvolveResult, self._answer("evolve", options))

    def equilibrium(self, **options: Unpack[Options]) -> EquilibriumResult:
        """Where do the weights settle, and how heavy are the tails? The options are those of `evolve`."""
        return cast(EquilibriumResult, self._answer("equilibrium", options))

    def passage(self, **options: Unpack[Options]) -> PassageResult:
        """How long until the weights first reach a target, and which?

        The options are those of `evolve`. `target` replaces the model's targets, and `at` gives the steps of `within`.
        """
        return cast(PassageResult, self._answer("passage", options))

    def inspect(self, **options: Unpack[InspectOptions]) -> InspectResult:
        """What do cost, drift and diffusion look like? Which rates are stable?"""
        return cast(InspectResult, self._answer("inspect", options))

    def report(self, **options: Unpack[Options]) -> ReportResult:
        """Every question that fits the model. The options are those of `evolve`."""
        return cast(ReportResult, self._answer("report", options))

    def sweep(self, question: Question, **options: Unpack[SweepOptions]) -> SweepResult:
        """How does the answer to a question change with the settings in `over`? It takes that question's options too.

        Args:
            over: A constant, `rate`, `batch`, `momentum` or a start → its values. The points are all combinations.
            arrays: Each point keeps its densities and curves.
            store: A folder that keeps each finished point, so that the same call resumes.
            slurm: Submits the points of a `store` to Slurm, with `sbatch`, `tasks`, `detach` and `on_status`. With
                `detach`, the result is None while points are missing.
        """
        return cast(SweepResult, self._answer("sweep", options, question))

    def tune(self, question: Question, **options: Unpack[TuneOptions]) -> TuneResult:
        """Under which settings, or which schedule of rates, is a mean least or greatest?

        Args:
            minimize: The formula whose mean is to be least. The default is the cost, and for `passage` the time.
            maximize: The formula whose mean is to be greatest, instead.
            over: Up to four of the constants, `rate`, `batch` and `momentum` → `(low, high)`.
            schedule: `(low, high)` frees the rate of every step of `evolve`.
            at: For `evolve`, the step that counts.
        """
        return cast(TuneResult, self._answer("tune", options, question))

    def kramers_moyal(self, **options: Unpack[KramersMoyalOptions]) -> Record:
        """The `terms` of the Kramers–Moyal expansion at the start, up to `order`."""
        return Record(self._ask("kramersMoyal", options).value)

    def landscape(self, **options: Unpack[LandscapeOptions]) -> Record | None:
        """The cost and the targets over `range`, a `(low, high)` for each of one or two weights."""
        return cast(Record | None, wrapped(self._ask("landscape", options).value))

    def describe(self, **options: Unpack[ModelOptions]) -> Record:
        """Its scalar `weights`, its `definition`, its `targets`, and the `scalars` that `set` can replace."""
        return Record(self._ask("describe", options).value)

    def refusals(self, question: Question, **options: Unpack[Options]) -> dict[str, str | None]:
        """Method → why it would refuse the question, or None if it fits."""
        return dict(self._ask("refusals", options, question).value)

    def _answer(self, name: str, options: Mapping[str, Any], question: str | None = None) -> object:
        reply = self._ask(name, options, question)
        if reply.value is None:
            return None
        for warning in reply.value["warnings"]:
            code, method = warning["code"], warning.get("method")
            text = f"{warning['message']} ({f'{method}, ' if method else ''}{code})"
            warnings.warn(WeightspaceWarning(text, code, method), stacklevel=3)
        return result_of(reply, self._recipe)

    def _ask(self, name: str, options: Mapping[str, Any], question: str | None = None) -> _engine.Reply:
        given = {camel(key): value for key, value in options.items() if value is not None}
        callbacks = {key: given.pop(key) for key in list(given) if key.startswith("on") and callable(given[key])}
        has_bar = given.pop("progress", True) and name in WITH_PROGRESS and "onProgress" not in given
        if isinstance(given.get("store"), str | os.PathLike):
            given["store"] = os.path.expanduser(given["store"])
        bar = Bar()

        def listener(event: str) -> Callable[[_engine.Reply], None]:
            def hear(reply: _engine.Reply) -> None:
                if event == "onProgress" and has_bar:
                    bar.update(reply.value)
                if event in callbacks:
                    callbacks[event](result_of(reply, self._recipe) if event == "onResult" else Record(reply.value))

            return hear

        listeners = {event: listener(event) for event in [*callbacks, *(["onProgress"] if has_bar else [])]}
        arguments = {"name": name, "question": question, "options": given, "events": list(listeners)}
        folder = os.getcwd() if "store" in given else None
        with closing(bar):
            return _engine.call("ask", arguments, recipe=self._recipe, listeners=listeners, folder=folder)

    def __repr__(self) -> str:
        model = self.describe()
        shown = model.weights if len(model.weights) <= 4 else [model.weights[0], "…", model.weights[-1]]
        rule = [f"{key}: {model.definition[key]}" for key in ("loss", "update", "rate") if key in model.definition]
        rows = [f"rows: {model.table.rows}"] if "table" in model else []
        facts = "; ".join([f"weights: {', '.join(shown)}", *rule, *rows])
        return f"<Model{f' {self.name!r}' if self.name else ''} {facts}>"

    def _repr_html_(self) -> str:
        return str(_engine.call("modelHtml", recipe=self._recipe).value)


def load(path: PathLike) -> Model:
    """Reads a model file or, if there is none at `path`, the shipped example of that name."""
    return Model.__new__(Model)._define(path=os.path.expanduser(path))


def parse(text: str) -> Model:
    """A model from the text of a model file, in YAML or JSON. Its data files are found in the working folder."""
    return Model.__new__(Model)._define(text=text)


def examples() -> dict[str, str]:
    """The name of each shipped example, which `load` takes → its title."""
    return {example["name"]: example["title"] for example in _engine.call("examples").value}
