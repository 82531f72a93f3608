"""The workloads in Numba.

plain       one walker at a time, with NumPy's generator and the library's exp
vectorised  a block of walkers in the inner loop: a hand-written vector kernel in all but name
"""

import math

import numba_parts
import numpy as np
from numba_parts import B, box_muller, inline, jit, one_to_two, xor_pattern, xoshiro
from serve import BITS, VARIANT, W2_START, F, U, seeds, serve

sigmoid = numba_parts.sigmoid if VARIANT == "vectorised" else inline(lambda x: F(1) / (F(1) + math.exp(-x)))


@inline
def learn_xor(w, i, pattern):
    x1, x2, t = xor_pattern(pattern)
    u1, u2 = w[i + 6 * B], w[i + 7 * B]
    h1 = sigmoid(w[i] * x1 + w[i + B] * x2 + w[i + 2 * B])
    h2 = sigmoid(w[i + 3 * B] * x1 + w[i + 4 * B] * x2 + w[i + 5 * B])
    d = F(0.5) * (t - sigmoid(u1 * h1 + u2 * h2 + w[i + 8 * B]))
    d1, d2 = d * u1 * h1 * (F(1) - h1), d * u2 * h2 * (F(1) - h2)
    w[i] += d1 * x1
    w[i + B] += d1 * x2
    w[i + 2 * B] += d1
    w[i + 3 * B] += d2 * x1
    w[i + 4 * B] += d2 * x2
    w[i + 5 * B] += d2
    w[i + 6 * B] += d * h1
    w[i + 7 * B] += d * h2
    w[i + 8 * B] += d


@inline
def compete(a, b, x, y):
    """x and y are uniform on [-1/2, 1/2)."""
    gain = np.copysign(F(0.1), x * a + y * b)
    return F(0.95) * a + gain * x, F(0.95) * b + gain * y


@jit
def w1_plain(rng, walkers, steps):
    total = 0.0
    for _ in range(walkers):
        v = F(1)
        for _ in range(steps):
            s, e = rng.standard_normal(dtype=F), rng.standard_normal(dtype=F)
            v += F(0.05) * (e - s * v) * s
        total += v * v
    return total / walkers


@jit
def w2_plain(rng, walkers, steps):
    total = 0.0
    for _ in range(walkers // B):
        # Walkers in the inner loop overlap the latency of exp.
        w = np.repeat(W2_START, B)
        for _ in range(steps):
            for i in range(B):
                learn_xor(w, i, int(4 * rng.random()))
        total += (w * w).sum()
    return total / walkers


@jit
def w3_plain(rng, walkers, steps):
    passages = 0
    for _ in range(walkers):
        a, b = F(0), F(0.5)
        for _ in range(steps):
            a, b = compete(a, b, rng.random(dtype=F) - F(0.5), rng.random(dtype=F) - F(0.5))
            if abs(a) > abs(b):
                a, b, passages = F(0), F(0.5), passages + 1
    return 1000 * passages / (walkers * steps)


@jit
def w1_vectorised(states, steps):
    total = 0.0
    for block in range(len(states)):
        s, v = states[block].copy(), np.ones(B, F)
        for _ in range(steps):
            for i in range(B):
                x, e = box_muller(xoshiro(s, i), xoshiro(s, i))
                v[i] += F(0.05) * (e - x * v[i]) * x
        total += (v * v).sum()
    return total / (len(states) * B)


@jit
def w2_vectorised(states, steps):
    total = 0.0
    for block in range(len(states)):
        s, w = states[block].copy(), np.repeat(W2_START, B)
        for _ in range(steps):
            for i in range(B):
                learn_xor(w, i, np.int32(xoshiro(s, i) >> U(BITS - 2)))
        total += (w * w).sum()
    return total / (len(states) * B)


@jit
def w3_vectorised(states, steps):
    total = 0.0
    for block in range(len(states)):
        s, w = states[block].copy(), np.zeros(3 * B, F)
        w[B : 2 * B] = 0.5
        for _ in range(steps):
            for i in range(B):
                x, y = one_to_two(xoshiro(s, i)) - F(1.5), one_to_two(xoshiro(s, i)) - F(1.5)
                a, b = compete(w[i], w[i + B], x, y)
                hit = abs(a) > abs(b)
                w[i] = F(0) if hit else a
                w[i + B] = F(0.5) if hit else b
                w[i + 2 * B] += F(1) if hit else F(0)
        total += w[2 * B :].sum()
    return 1000 * total / (len(states) * B * steps)


def plain(run):
    return lambda walkers, steps: run(np.random.Generator(np.random.SFC64(1)), walkers, steps)


def vectorised(run):
    return lambda walkers, steps: run(seeds(walkers // B, 4 * B), steps)


if VARIANT == "vectorised":
    serve({"w1": vectorised(w1_vectorised), "w2": vectorised(w2_vectorised), "w3": vectorised(w3_vectorised)})
else:
    serve({"w1": plain(w1_plain), "w2": plain(w2_plain), "w3": plain(w3_plain)})
