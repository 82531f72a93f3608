"""A table in memory, put into the form that the model file has."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import ModelError
from ._frames import Column

NUMERIC = "biuf"


def _is_frame(value: object) -> bool:
    return hasattr(value, "columns") and hasattr(value, "to_numpy")


def _column(cells: Any) -> object:
    """Numbers travel as binary. Anything else goes as it is, and the engine says which cell is wrong."""
    if hasattr(cells, "iloc"):
        kinds = [dtype.kind for dtype in (cells.dtypes if cells.ndim > 1 else [cells.dtype])]
        if all(kind in NUMERIC for kind in kinds):
            return Column(cells.to_numpy(float, na_value=np.nan))
        cells = cells.to_numpy().tolist() if set(kinds) == {"O"} else cells
    try:
        array = np.asanyarray(cells)
    except ValueError:
        return cells
    is_numeric = array.ndim > 0 and array.dtype.kind in NUMERIC
    return Column(np.ma.filled(array.astype(float, copy=False), np.nan)) if is_numeric else cells


def _columns(table: Any) -> Any:
    if _is_frame(table):
        names = list(table.columns)
    elif isinstance(table, np.ndarray) and table.dtype.names:
        names = list(table.dtype.names)
    elif isinstance(table, Mapping):
        names = list(table)
    else:
        return table
    return {name: _column(table[name]) for name in names}


def _is_file_form(table: Any) -> bool:
    """A column may itself be called "columns" or "file", so the values have to tell."""
    if not isinstance(table, Mapping):
        return False
    columns = table.get("columns")
    is_names = isinstance(columns, list | tuple) and all(isinstance(name, str) for name in columns)
    return is_names or isinstance(columns, Mapping) or _is_frame(columns) or isinstance(table.get("file"), str)


def table_of(table: Any) -> Any:
    """From a dict of arrays, a DataFrame, or the model file's form with either as its `columns` and `test`."""
    if not _is_file_form(table):
        columns = _columns(table)
        if not isinstance(columns, dict):
            raise ModelError(
                'A table names its columns. Give a dict of arrays, as in {"x": X, "y": y}, a DataFrame, or for a '
                'file {"file": "data.csv", "columns": {"x": "header"}}.'
            )
        return {"columns": columns}
    if "file" in table:
        return table
    return {key: _columns(value) if key in ("columns", "test") else value for key, value in table.items()}
