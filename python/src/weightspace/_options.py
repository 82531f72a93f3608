"""The options of the questions, for type checkers and editors. The engine alone checks them."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from ._records import Record

Question = Literal["evolve", "equilibrium", "passage"]
Order = Literal["random", "shuffle", "shuffle-once", "cycle"]
Values = Mapping[str, ArrayLike]
"""Name → a number, an array or a formula."""
Range = tuple[float, float] | str


class LandscapeOptions(TypedDict, total=False):
    set: Values
    target: str
    range: ArrayLike


class KramersMoyalOptions(TypedDict, total=False):
    set: Values
    start: Values
    order: int
    budget: float


class InspectOptions(TypedDict, total=False):
    set: Values
    start: Values
    order: Order
    budget: float


class ModelOptions(TypedDict, total=False):
    set: Values
    start: Values
    target: str
    order: Order


class SharedOptions(ModelOptions, total=False):
    method: str | Iterable[str]
    at: ArrayLike
    coordinate: str
    steps: float
    tolerance: float
    budget: float
    grid: int | Iterable[int]
    walkers: float
    seed: int
    backend: Literal["auto", "wasm", "native", "gpu"]
    precision: Literal["f32", "f64"]
    threads: int
    progress: bool
    on_progress: Callable[[Record], object]


class Options(SharedOptions, total=False):
    expect: str | Iterable[str]
    paths: int
    maps: bool
    decibels: bool
    landscape: bool
    sections: bool
    on_result: Callable[[Any], object]


class SweepOptions(Options, total=False):
    over: Values
    arrays: bool
    store: str | os.PathLike[str]
    slurm: bool
    sbatch: str | Iterable[str]
    tasks: int
    detach: bool
    on_status: Callable[[Record], object]


class TuneOptions(SharedOptions, total=False):
    minimize: str
    maximize: str
    over: Mapping[str, Range]
    schedule: Range
