"""What an expert would write for one model: double-well-2d's mean passage time, by Nyström's method.

Usage: nystrom.py RATE CELL, with the cell in standard deviations of a step. The trapezoid rule on a normal density errs
by exp(-2 pi^2 / CELL^2), so cells wider than a step will do. Only nodes below a level of the cost are kept. It gives no
error bar.
"""

import json
import sys

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_banded

Reals = NDArray[np.float64]

rate, cell = float(sys.argv[1]), float(sys.argv[2])
h = cell * rate
reach = int(np.ceil(7 / cell))
A, B = np.meshgrid(
    -1 + h * np.arange(-int(0.8 / h), int(2.8 / h)),
    h * np.arange(-int(1.5 / h), int(1.5 / h)),
    indexing="ij",
)
valley = B - (1 - A * A) / 2
kept = (A * A - 1) ** 2 / 4 + valley**2 / 2 < 0.25 + 4 * rate
alive = kept & ((A - 1) ** 2 + B**2 >= 0.2**2)
size, number = alive.sum(), np.cumsum(alive).reshape(alive.shape) - 1
a, b, v = A[alive], B[alive], valley[alive]


def weights(landing: Reals, nodes: Reals) -> tuple[NDArray[np.int64], Reals]:
    """The nodes near each mean landing point along one axis, and their shares."""
    near = np.rint((landing - nodes[0]) / h).astype(int)[:, None] + np.arange(-reach, reach + 1)
    near = near.clip(0, len(nodes) - 1)
    return near, cell * np.exp(-(((nodes[near] - landing[:, None]) / rate) ** 2) / 2) / np.sqrt(2 * np.pi)


(i, wi), (j, wj) = weights(a - rate * (a**3 - a + v * a), A[:, 0]), weights(b - rate * v, B[0])
i, j, w = i[:, :, None], j[:, None, :], wi[:, :, None] * wj[:, None, :]
moves = alive[i, j]
rows, columns = np.nonzero(moves)[0], number[i, j][moves]
band = np.abs(rows - columns).max()
matrix = -np.bincount((band + rows - columns) * size + columns, w[moves], (2 * band + 1) * size).reshape(-1, size)
matrix[band] += (w * kept[i, j]).sum(axis=(1, 2))
times = solve_banded((band, band), matrix, np.ones(size), overwrite_ab=True, check_finite=False)
print(json.dumps({"mean": times[np.argmin((a + 1) ** 2 + b**2)]}))
