"""The workloads in NumPy: all walkers at once, in place where that is quicker."""

import numpy as np
from serve import W2_START, F, serve

rng = np.random.Generator(np.random.SFC64(1))


def w1(walkers, steps):
    v, z = np.ones(walkers, F), np.empty((2, walkers), F)
    s, e = z
    for _ in range(steps):
        rng.standard_normal(out=z, dtype=F)
        e -= s * v
        e *= s
        e *= 0.05
        v += e
    return np.mean(v * v)


def sigmoid(a):
    return 1 / (1 + np.exp(-a))


def w2(walkers, steps):
    w = np.repeat(W2_START[:, None], walkers, 1)
    for _ in range(steps):
        pattern = rng.integers(0, 4, walkers, dtype=np.uint8)
        a, b = pattern & 1, pattern >> 1
        x1, x2, t = a.astype(F), b.astype(F), (a ^ b).astype(F)
        h1 = sigmoid(w[0] * x1 + w[1] * x2 + w[2])
        h2 = sigmoid(w[3] * x1 + w[4] * x2 + w[5])
        d = 0.5 * (t - sigmoid(w[6] * h1 + w[7] * h2 + w[8]))
        d1, d2 = d * w[6] * h1 * (1 - h1), d * w[7] * h2 * (1 - h2)
        for row, change in zip(w, (d1 * x1, d1 * x2, d1, d2 * x1, d2 * x2, d2, d * h1, d * h2, d), strict=False):
            row += change
    return np.mean((w * w).sum(0))


def w3(walkers, steps):
    a, b, passages = np.zeros(walkers, F), np.full(walkers, 0.5, F), 0
    for _ in range(steps):
        x = rng.random((2, walkers), dtype=F)
        x -= 0.5
        x *= np.copysign(F(0.1), x[0] * a + x[1] * b)
        a *= 0.95
        a += x[0]
        b *= 0.95
        b += x[1]
        hit = np.flatnonzero(np.abs(a) > np.abs(b))
        a[hit], b[hit] = 0, 0.5
        passages += hit.size
    return 1000 * passages / (walkers * steps)


serve({"w1": w1, "w2": w2, "w3": w3})
