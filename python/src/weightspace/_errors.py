"""What the package raises and warns with."""

from typing import NamedTuple


class Position(NamedTuple):
    """A stretch of one line in a model's text. Lines and columns count from 1."""

    line: int
    column: int
    length: int
    file: str | None = None


class ModelError(ValueError):
    """A mistake in a model, or in what is asked of it.

    The message is complete: where, why, and the line with a caret. `reason` is the cause alone, and `position` is
    None unless the mistake is in a model's text.
    """

    __module__ = "weightspace"

    def __init__(self, message: str, reason: str | None = None, position: Position | None = None) -> None:
        super().__init__(message)
        self.reason = reason or message
        self.position = position


class EngineError(RuntimeError):
    """The engine could not be started, or its computation failed. The next call starts another if need be."""

    __module__ = "weightspace"


class WeightspaceWarning(UserWarning):
    """A caveat of an answer. `code` names its kind, such as "diverges", and `method` the method that it is about."""

    __module__ = "weightspace"

    def __init__(self, message: str, code: str = "", method: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.method = method
