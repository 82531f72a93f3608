"""The workloads in JAX, by `jit` and `scan`, on one thread.

own      with jax.random
xoshiro  with a generator for each walker, written by hand and carried through the scan
"""

import functools
import os

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np
from serve import BITS, IS_F32, MANT, ROT_OUT, ROT_STATE, SHIFT, VARIANT, W2_START, F, U, seeds, serve

jax.config.update("jax_enable_x64", not IS_F32)


class Own:
    def __init__(self, walkers):
        self.walkers, self.seed = walkers, jax.random.key(1)

    def draw(self, key, law, shape, dtype):
        key, own = jax.random.split(key)
        return key, law(own, (*shape, self.walkers), dtype)

    def bits(self, key):
        return self.draw(key, jax.random.bits, (), np.uint32)

    def uniforms(self, key):
        return self.draw(key, jax.random.uniform, (2,), F)

    def normals(self, key):
        return self.draw(key, jax.random.normal, (2,), F)


def rotl(x, k):
    return (x << k) | (x >> (BITS - k))


def unit(word):
    return jax.lax.bitcast_convert_type((word >> (BITS - MANT)) | F(1).view(U), F) - F(1 - 2.0 ** -(MANT + 1))


class Xoshiro:
    def __init__(self, walkers):
        self.seed = tuple(jnp.asarray(seeds(4, walkers)))

    def bits(self, state):
        a, b, c, d = state
        out, c, d = rotl(a + d, ROT_OUT) + a, c ^ a, d ^ b
        return (a ^ d, b ^ c, c ^ (b << SHIFT), rotl(d, ROT_STATE)), out

    def uniforms(self, state):
        state, first = self.bits(state)
        state, second = self.bits(state)
        return state, (unit(first), unit(second))

    def normals(self, state):
        state, pair = self.uniforms(state)
        return state, tuple(F(2**0.5) * jax.lax.erf_inv(2 * u - 1) for u in pair)


def w1(random, state, w):
    state, (s, e) = random.normals(state)
    return state, (w[0] + 0.05 * (e - s * w[0]) * s,)


def w2(random, state, w):
    state, r = random.bits(state)
    a, b = (r >> 31) & 1, (r >> 30) & 1
    x1, x2, t = a.astype(F), b.astype(F), (a ^ b).astype(F)
    h1 = jax.nn.sigmoid(w[0] * x1 + w[1] * x2 + w[2])
    h2 = jax.nn.sigmoid(w[3] * x1 + w[4] * x2 + w[5])
    d = 0.5 * (t - jax.nn.sigmoid(w[6] * h1 + w[7] * h2 + w[8]))
    d1, d2 = d * w[6] * h1 * (1 - h1), d * w[7] * h2 * (1 - h2)
    changes = (d1 * x1, d1 * x2, d1, d2 * x1, d2 * x2, d2, d * h1, d * h2, d)
    return state, tuple(u + change for u, change in zip(w, changes, strict=False))


def w3(random, state, w):
    state, (x, y) = random.uniforms(state)
    x, y = x - 0.5, y - 0.5
    gain = jnp.copysign(F(0.1), x * w[0] + y * w[1])
    a, b = 0.95 * w[0] + gain * x, 0.95 * w[1] + gain * y
    hit = jnp.abs(a) > jnp.abs(b)
    return state, (jnp.where(hit, 0, a), jnp.where(hit, 0.5, b), w[2] + hit)


def squares(w, _):
    return sum(jnp.mean(u * u) for u in w)


def workload(step, start, statistic):
    @functools.cache
    def compiled(walkers, steps):
        random = (Own if VARIANT == "own" else Xoshiro)(walkers)

        def simulate(seed):
            carry = (seed, tuple(jnp.full(walkers, u, F) for u in start))
            (_, w), _ = jax.lax.scan(lambda carry, _: (step(random, *carry), None), carry, length=steps)
            return statistic(w, steps)

        return functools.partial(jax.jit(simulate), random.seed)

    return lambda walkers, steps: compiled(walkers, steps)()


serve(
    {
        "w1": workload(w1, (1.0,), squares),
        "w2": workload(w2, W2_START, squares),
        "w3": workload(w3, (0.0, 0.5, 0.0), lambda w, steps: 1000 * jnp.mean(w[2]) / steps),
    }
)
