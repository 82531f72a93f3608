"""A table in memory, put into the form that the model file has."""

from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from ._errors import ModelError
from ._frames import NUMERIC, Column

ABOUT_FRAMES = (
    "Each column of a DataFrame becomes a name in the formulas, and must hold numbers. To choose and name columns, "
    'give a dict, as in {"x": frame[["length (cm)", "width (cm)"]], "y": frame["species"] == "setosa"}.'
)


def _is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "to_numpy")


def _names(table: Any) -> list[Any] | None:
    """Those of the columns, if it is a table."""
    if _is_frame(table):
        return list(table.columns)
    if isinstance(table, np.ndarray) and table.dtype.names:
        return list(table.dtype.names)
    return list(table) if isinstance(table, Mapping) else None


def _cell(cell: Any) -> object:
    """What is no number goes as text, and the engine says which cell is wrong."""
    if isinstance(cell, Real | Decimal | np.bool_) and not isinstance(cell, np.timedelta64):
        return float(cell)
    if isinstance(cell, list | tuple) or np.ndim(cell) > 0:
        return [_cell(item) for item in cell]
    return None if cell is None else str(cell)


def _column(name: object, cells: Any) -> object:
    """Numbers travel as binary."""
    if hasattr(cells, "iloc"):
        dtypes = cells.dtypes if cells.ndim > 1 else [cells.dtype]
        if all(dtype.kind in NUMERIC for dtype in dtypes):
            return Column(cells.to_numpy(float, na_value=np.nan))
        return _cell(np.where(cells.isna(), np.nan, cells.astype(object)))
    try:
        array = np.asanyarray(cells)
    except ValueError:
        return _cell(list(cells))
    if array.ndim == 0:
        raise ModelError(
            f"The column {name!r} should be a list or a dense array with a row for each exemplar, not "
            f"{type(cells).__name__}. Options go beside the columns, as in "
            '{"columns": {"x": X}, "order": "shuffle"}.'
        )
    if array.dtype.kind in NUMERIC:
        return Column(np.ma.filled(array.astype(float, copy=False), np.nan))
    # NumPy turns a list with one text in it into text throughout.
    return _cell(cells if isinstance(cells, list | tuple) else array)


def _check_order(columns: Mapping[Any, Any]) -> None:
    """Rows are paired by position. Where pandas would pair them otherwise, either may be meant."""
    indexed = [(name, cells.index) for name, cells in columns.items() if hasattr(cells, "iloc")]
    for name, index in indexed[1:]:
        first, order = indexed[0]
        if not index.equals(order) and len(index) == len(order) and set(index) == set(order):
            raise ModelError(
                f"The columns {first!r} and {name!r} have the same index in different orders. To pair their rows by "
                "label, call .sort_index() on both; to pair them by position, .to_numpy()."
            )


def _columns(table: Any) -> Any:
    names = _names(table)
    if names is None:
        return table
    for name, count in Counter(names).items():
        if count > 1:
            raise ModelError(f"The table has {count} columns called {name!r}. Give each a name of its own.")
    columns = {name: table[name] for name in names}
    _check_order(columns)
    return {name: _column(name, cells) for name, cells in columns.items()}


def _is_file_form(table: Any) -> bool:
    """A column may itself be called "columns" or "file", so the values have to tell."""
    if not isinstance(table, Mapping):
        return False
    columns = table.get("columns")
    is_names = isinstance(columns, list | tuple) and all(isinstance(name, str) for name in columns)
    return is_names or _names(columns) is not None or isinstance(table.get("file"), str)


def has_frame(table: Any) -> bool:
    """Whether the names of its columns are those of a DataFrame."""
    return _is_frame(table["columns"] if _is_file_form(table) and "columns" in table else table)


def table_of(table: Any) -> Any:
    """From a dict of arrays, a DataFrame, or the model file's form with either as its `columns` and `test`."""
    if not _is_file_form(table):
        if _names(table) is None:
            raise ModelError(
                'A table names its columns. Give a dict of arrays, as in {"x": X, "y": y}, a DataFrame, or for a '
                'file {"file": "data.csv", "columns": {"x": "header"}}.'
            )
        return {"columns": _columns(table)}
    if "file" in table:
        return table
    return {key: _columns(value) if key in ("columns", "test") else value for key, value in table.items()}
