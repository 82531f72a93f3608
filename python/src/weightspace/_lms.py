"""The LMS filter in closed form, evaluated on arrays of points."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _engine
from ._records import camel


class Lms:
    """The formulas of one LMS filter, from `lms`. Those of the equilibrium are the diffusion approximation's.

    Each takes v, the weights less the true ones, at one point or at many. With several weights, the last axis of v
    runs over them. With one, each number in v is a point, and the answer is shaped as v.
    """

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = {camel(name): value for name, value in options.items() if value is not None}
        _engine.call("lms", {"options": self._options, "name": "drift", "points": []})
        self._size = int(options["weights"] or len(np.atleast_1d(options["correlation"])))

    def drift(self, v: ArrayLike) -> Any:
        """The mean update, −R v."""
        return self._at("drift", v, rank=1)

    def diffusion(self, v: ArrayLike) -> Any:
        """The mean of the update's outer product with itself."""
        return self._at("diffusion", v, rank=2)

    def potential(self, v: ArrayLike) -> Any:
        """The effective potential, 0 at v = 0. It needs R = r I, and noise."""
        return self._at("potential", v)

    def density(self, v: ArrayLike) -> Any:
        """The equilibrium density. It needs R = r I, and noise."""
        return self._at("density", v)

    def gaussian_density(self, v: ArrayLike) -> Any:
        """The density's limit for a small rate, whatever R is."""
        return self._at("gaussianDensity", v)

    def _at(self, name: str, v: ArrayLike, rank: int = 0) -> Any:
        points = np.asarray(v, float)
        if self._size == 1:
            points, rank = points[..., None], 0
        rows = points.reshape(-1, points.shape[-1] if points.ndim else 1)
        values = _engine.call("lms", {"options": self._options, "name": name, "points": rows}).value
        return np.array(values, float).reshape(points.shape[:-1] + (self._size,) * rank)[()]

    def __repr__(self) -> str:
        return f"<Lms weights: {self._size}; rate: {self._options['rate']}>"


def lms(
    *,
    rate: float,
    noise_variance: float,
    correlation: ArrayLike,
    weights: int | None = None,
    fourth_moment: float | None = None,
) -> Lms:
    """The closed forms of the filter w ← w + rate · (t − w·s) s, whose targets are t = w*·s + noise.

    Args:
        correlation: The matrix R, the mean of s sᵀ; or a number r, for r I.
        weights: How many, if `correlation` is a number. The default is 1.
        fourth_moment: The mean of s⁴, for one weight. Without it the inputs are Gaussian.
    """
    return Lms(dict(locals()))
