"""The engine's plain data as Python objects: fields in snake case, numbers in arrays, and users' names as they are."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ._frames import Floats

# The fields whose keys are not ours to respell: names of weights, constants, targets and methods, and formulas.
NAMED = {"baselines", "comparison", "expect", "marginals", "onBound", "results", "scalars", "settings", "targets"}
# The fields of a snapshot that an evolution also has, with the step as their first axis.
OVER_TIME = ("mean", "variance", "covariance", "quantiles", "expect", "cost", "diverged")
# The characters in a line of a repr, and the items of a field that it shows.
LINE, MOST_ITEMS = 100, 6


def snake(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


def camel(name: str) -> str:
    return re.sub("(?<=[a-z])_([a-z])", lambda part: part[1].upper(), name)


@dataclass(frozen=True)
class Estimate:
    """The true answer of the method's equation lies within `value ± error` at least 95 times in 100.

    Both are floats, or arrays of one shape. An infinite error means that there is no bound. Where a method cannot
    tell, there is None in place of the estimate, or NaN in its arrays.
    """

    value: Any
    error: Any

    def __iter__(self) -> Iterator[Any]:
        return iter((self.value, self.error))

    def __float__(self) -> float:
        return float(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Estimate) and np.array_equal(tuple(self), tuple(other), equal_nan=True)

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ± {self.error:{spec}}" if spec else repr(self)

    def __repr__(self) -> str:
        if np.ndim(self.value) > 0:
            return f"Estimate(value={self.value!r}, error={self.error!r})"
        if not (0 < self.error < math.inf and math.isfinite(self.value)):
            return f"{self.value:.12g} ± {self.error:.2g}"
        place = math.floor(math.log10(self.error)) - 1
        return " ± ".join(_written(round(float(part), -place) + 0) for part in self)


def _written(number: float) -> str:
    """With no more digits than it has."""
    is_plain = number == 0 or 1e-4 <= abs(number) < 1e6
    return (np.format_float_positional if is_plain else np.format_float_scientific)(number, trim="-")


class Record:
    """A part of a result. Its fields are attributes, and `dict(record)` has them all.

    They are those of the command's JSON, in snake case. An optional one that this answer lacks is None.
    """

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        self._made: dict[str, Any] = {}

    def keys(self) -> list[str]:
        """The names of the fields."""
        return [snake(key) for key in self._fields]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __getitem__(self, name: str) -> Any:
        key = name if name in self._fields else camel(name)
        if key not in self._made:
            self._made[key] = self._make(key, self._fields[key])
        return self._made[key]

    def _make(self, key: str, value: Any) -> Any:
        return wrapped(value, key)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if camel(name) in self._fields:
            return Record.__getitem__(self, name)
        return self._absent(name)

    def _absent(self, name: str) -> Any:
        if any(name in getattr(kind, "__annotations__", {}) for kind in type(self).__mro__):
            return None
        raise AttributeError(f"{type(self).__name__} has no {name!r}. It has: {', '.join(self.keys())}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.keys()]

    def __repr__(self) -> str:
        fields = [f"{name}={_brief(getattr(self, name))}" for name in self]
        if len(", ".join(fields)) > LINE:
            return "\n".join([f"{type(self).__name__}(", *(f"    {field}," for field in fields), ")"])
        return f"{type(self).__name__}({', '.join(fields)})"


def _brief(value: object) -> str:
    """On one line: the value, or else what it holds."""
    if isinstance(value, Estimate) and np.ndim(value.value) > 0:
        return f"<Estimate of shape {value.value.shape}>"
    if isinstance(value, np.ndarray):
        return f"<array of shape {value.shape}>" if value.size > MOST_ITEMS else repr(value.tolist())
    if isinstance(value, Mapping):
        items = [f"{key!r}: {_brief(value[key])}" for key in islice(value, MOST_ITEMS)]
        text = f"{{{', '.join(items)}}}"
        return text if len(value) <= MOST_ITEMS and len(text) <= LINE else f"<dict of {len(value)}>"
    if isinstance(value, list) and (len(value) > MOST_ITEMS or any(isinstance(item, Record) for item in value)):
        return f"<list of {len(value)}>"
    text = repr(value)
    return f"<{type(value).__name__}>" if isinstance(value, Record) and "\n" in text else text


class ByWeight(Mapping[str, Any]):
    """Weight → its numbers, in arrays shaped as the weight. An element can be asked for too, as in `["w[0]"]`."""

    def __init__(self, by_label: dict[str, Any], field: str) -> None:
        self._by_label, self._field = by_label, field
        self._labels: dict[str, list[str]] = {}
        for label in by_label:
            self._labels.setdefault(label.partition("[")[0], []).append(label)

    def __getitem__(self, name: str) -> Any:
        if name in self._by_label:
            return wrapped(self._by_label[name], self._field)
        if name not in self._labels:
            raise KeyError(f"{name!r} is not among the weights: {', '.join(self._labels)}.")
        labels = self._labels[name]
        shape = tuple(int(index) + 1 for index in re.findall(r"\[(\d+)\]", labels[-1]))
        return wrapped(stacked([self._by_label[label] for label in labels], shape, last=True), self._field)

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    def __repr__(self) -> str:
        return repr(dict(self))


class State(Record):
    """Where the weights are. All but `diverged` describes the learners that have not overflowed."""

    mean: Mapping[str, Estimate]
    variance: Mapping[str, Estimate]
    covariance: Estimate | None
    """Over the scalar weights, in the order of `result.model.weights`."""
    quantiles: Mapping[str, dict[float, Estimate]]
    expect: dict[str, Estimate]
    cost: Record | None
    diverged: float
    marginals: dict[str, Record] | None
    joint: Record | None

    def _make(self, key: str, value: Any) -> Any:
        return ByWeight(value, key) if key in ("mean", "variance", "quantiles") else super()._make(key, value)


class Snapshot(State):
    """The state after `step` steps."""

    step: int


class Equilibrium(State):
    """The long-run average from the start. Where none `exists`, the estimates are None."""

    exists: bool | None
    relaxation: Estimate | None
    tail_index: Estimate | None
    is_point: bool | None
    current: Record | None
    modes: list[Record] | None
    paths: Record | None
    effort: Record


class Evolution(Record):
    """The `snapshots`, and their numbers over time: `mean["w"].value[k]` belongs to `steps[k]`."""

    snapshots: list[Snapshot]
    mean: Mapping[str, Estimate]
    variance: Mapping[str, Estimate]
    covariance: Estimate | None
    quantiles: Mapping[str, dict[float, Estimate]]
    expect: dict[str, Estimate]
    cost: Record | None
    diverged: Floats
    paths: Record | None
    effort: Record

    @property
    def steps(self) -> Any:
        """The step of each snapshot."""
        return np.array([snapshot["step"] for snapshot in self._fields["snapshots"]])

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *OVER_TIME]

    def _absent(self, name: str) -> Any:
        if name not in OVER_TIME:
            return super()._absent(name)
        if name not in self._made:
            parts = [snapshot.get(name) for snapshot in self._fields["snapshots"]]
            is_known = any(part is not None for part in parts)
            self._made[name] = State({name: stacked(parts, (len(parts),))})[name] if is_known else None
        return self._made[name]


class Passage(Record):
    """About T, the first step at which the weights are in a target. `mean` is among those that arrive."""

    arrives: Estimate | None
    mean: Estimate | None
    restricted_mean: Estimate | None
    quantiles: dict[float, Estimate | None]
    within: dict[int, Estimate | None]
    targets: dict[str, Estimate | None]
    curve: Record | None
    survivors: Record | None
    maps: Record | None
    paths: Record | None
    effort: Record


class Answered(Record):
    """Answers by method. `["exact"]` names one, and the fields of the first are attributes of the whole."""

    results: dict[str, Any]
    comparison: dict[str, Record] | None

    def __getitem__(self, name: str) -> Any:
        if name in self._fields["results"]:
            return self.results[name]
        if camel(name) not in self._fields:
            raise KeyError(f"{name!r} is not among the methods that answered: {', '.join(self.results)}.")
        return super().__getitem__(name)

    def __contains__(self, name: str) -> bool:
        return name in self._fields["results"] or camel(name) in self._fields

    def _absent(self, name: str) -> Any:
        if name in ("comparison", "landscape", "failure") or not self.results:
            return super()._absent(name)
        return getattr(next(iter(self.results.values())), name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(name for answer in list(self.results.values())[:1] for name in dir(answer))]


class Point(Answered):
    """One combination of a sweep's `settings`. If it has a `failure`, it has no answers."""

    settings: dict[str, float]
    failure: str | None


class Tuned(Record):
    """The best `settings` of one kind, and their `objective`. The best of all may be a `schedule` of rates instead."""

    settings: dict[str, Estimate]
    objective: Estimate | None
    schedule: Floats | None
    curve: Record | None


# A field that only one kind of record has → that kind.
KINDS: dict[str, type[Record]] = {
    "snapshots": Evolution,
    "exists": Equilibrium,
    "diverged": Snapshot,
    "arrives": Passage,
    "results": Point,
    "onBound": Tuned,
    "formula": Tuned,
}


def _is_estimate(value: object) -> bool:
    return (
        isinstance(value, dict)
        and value.keys() == {"value", "error"}
        and not any(part is None or isinstance(part, dict) for part in value.values())
    )


def _is_numeric(value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_numeric, value)) and len({np.shape(item) for item in value}) == 1
    return isinstance(value, np.ndarray | float | int) and not isinstance(value, bool)


def stacked(parts: Sequence[Any], shape: tuple[int, ...], *, last: bool = False) -> Any:
    """Parts of one form as one, whose numbers have new axes of this `shape`: the first ones, or else the `last`."""
    sample = next((part for part in parts if part is not None), {"value": math.nan, "error": math.nan})
    if isinstance(sample, dict):
        unknown = {key: np.full(np.shape(sample[key]), math.nan) for key in sample} if _is_estimate(sample) else {}
        return {key: stacked([(part or unknown).get(key) for part in parts], shape, last=last) for key in sample}
    array = np.array(parts, float)
    inner = array.shape[1:]
    return np.moveaxis(array, 0, -1).reshape(inner + shape) if last else array.reshape(shape + inner)


def plain(value: Any) -> Any:
    """With lists in place of arrays."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def wrapped(value: Any, field: str = "") -> Any:
    """What a user sees of the `value` of a field."""
    if field in ("definition", "grid", "powers"):
        return plain(value)
    if isinstance(value, np.ndarray) or (isinstance(value, list) and field != "axes" and _is_numeric(value)):
        return np.array(value, float)
    if isinstance(value, list):
        return [wrapped(item, "settings" if field == "learners" else "") for item in value]
    if not isinstance(value, dict):
        return value
    if field in NAMED:
        return {name: wrapped(item) for name, item in value.items()}
    if field in ("quantiles", "within"):
        return {(int if field == "within" else float)(key): wrapped(item) for key, item in value.items()}
    if _is_estimate(value):
        parts = (np.array(value[key], float) for key in ("value", "error"))
        return Estimate(*(part if part.ndim > 0 else float(part) for part in parts))
    return next((kind for key, kind in KINDS.items() if key in value), Record)(value)
