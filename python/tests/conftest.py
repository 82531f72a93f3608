"""The tests share one warm engine, and ask cheap questions whose answers are known in closed form."""

import matplotlib
import numpy as np
import pytest

import weightspace as ws

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def averager():
    """w ← w + μ (x − w), with x ~ N(m, 1). It settles at m, with the variance μ / (2 − μ)."""
    return ws.Model(
        weights={"w": 0}, constants={"m": 1}, data={"x": "normal(m, 1)"}, loss="(x - w)^2 / 2", rate=0.1, target="w > 1"
    )


@pytest.fixture(scope="session")
def rows():
    random = np.random.default_rng(1)
    x = random.normal(size=(40, 3))
    return x, x @ [1, -2, 0.5] + 0.3 * random.normal(size=40)


@pytest.fixture(scope="session")
def regression(rows):
    x, y = rows
    return ws.Model(weights={"w": np.zeros(3)}, table={"x": x, "y": y}, loss="(y - dot(w, x))^2 / 2", rate=0.05)
