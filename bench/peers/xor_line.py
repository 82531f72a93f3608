"""The script that a Numba expert would write for the mean passage time of the example xor-line, to 0.1 %.

Usage: xor_line.py f32|f64. It prints the mean and its 95 % error. A walker that arrives starts again.
"""

import json

import numpy as np
from numba_parts import B, inline, jit, sigmoid, xor_pattern, xoshiro
from serve import BITS, F, U, seeds

O = tuple(map(F, (-4.22008, -11.10036, 14.04071, -10.23317, -16.53258, 7.55339, 12.55306, -9.82672, -7.3266)))
D = tuple(map(F, (5.18621, 11.06691, -14.38274, 13.90098, 18.70687, -14.68532, -12.41133, -5.21962, 6.81519)))
START, DELTA, RATE, TARGET = F(1.2), F(0.01), F(0.025), F(0.1)
TOLERANCE, ROUND = 1e-3, 50_000


@inline
def gradient(v, pattern):
    x1, x2, t = xor_pattern(pattern)
    slope1, slope2 = D[0] * x1 + D[1] * x2 + D[2], D[3] * x1 + D[4] * x2 + D[5]
    h1 = sigmoid(O[0] * x1 + O[1] * x2 + O[2] + v * slope1)
    h2 = sigmoid(O[3] * x1 + O[4] * x2 + O[5] + v * slope2)
    u1, u2 = O[6] + v * D[6], O[7] + v * D[7]
    miss = sigmoid(u1 * h1 + u2 * h2 + O[8] + v * D[8]) - (DELTA + t * (F(1) - F(2) * DELTA))
    return miss * (h1 * (D[6] + u1 * (F(1) - h1) * slope1) + h2 * (D[7] + u2 * (F(1) - h2) * slope2) + D[8])


@jit
def walk(states, walkers):
    """A walker is its weight and its age. Returns how many arrived, and the sums of their times and squared times."""
    s, w = states.copy(), np.zeros(5 * B, F)
    w[: 2 * B] = walkers
    for _ in range(ROUND):
        for i in range(B):
            v = w[i] - RATE * gradient(w[i], np.int32(xoshiro(s, i) >> U(BITS - 2)))
            hit, age = abs(v) < TARGET, w[i + B] + F(1)
            time = age if hit else F(0)
            w[i] = START if hit else v
            w[i + B] = age - time
            w[i + 2 * B] += F(1) if hit else F(0)
            w[i + 3 * B] += time
            w[i + 4 * B] += time * time
    states[:], walkers[:] = s, w[: 2 * B]
    return w[2 * B :]


states, walkers = seeds(4 * B), np.repeat(np.array((START, 0), F), B)
sums, mean, error = np.zeros(3), 0, np.inf
while error > TOLERANCE * mean:
    sums += walk(states, walkers).reshape(3, B).sum(1, np.float64)
    mean, square = sums[1:] / sums[0]
    error = 1.96 * np.sqrt((square - mean**2) / sums[0])
print(json.dumps({"value": mean, "error": error}))
