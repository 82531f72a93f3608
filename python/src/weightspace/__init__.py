"""Where the weights of a stochastic learning rule go, where they settle, and how long they take, with error bars.

>>> import weightspace as ws
>>> escape = ws.load("double-well").passage(method="exact", set={"rate": 0.016})
>>> escape.mean.value, escape.mean.error

All computing and checking is done by the TypeScript library, in one child process that starts on first use.
"""

from ._engine import shutdown
from ._errors import EngineError, ModelError, Position, WeightspaceWarning
from ._lms import Lms, lms
from ._model import Model, examples, load, parse
from ._records import Equilibrium, Estimate, Evolution, Passage, Record, Snapshot
from ._results import (
    EquilibriumResult,
    EvolveResult,
    InspectResult,
    PassageResult,
    ReportResult,
    Result,
    SweepResult,
    TuneResult,
    load_result,
)

__version__ = "0.2.0"

__all__ = [
    "EngineError",
    "Equilibrium",
    "EquilibriumResult",
    "Estimate",
    "Evolution",
    "EvolveResult",
    "InspectResult",
    "Lms",
    "Model",
    "ModelError",
    "Passage",
    "PassageResult",
    "Position",
    "Record",
    "ReportResult",
    "Result",
    "Snapshot",
    "SweepResult",
    "TuneResult",
    "WeightspaceWarning",
    "examples",
    "lms",
    "load",
    "load_result",
    "parse",
    "shutdown",
]
