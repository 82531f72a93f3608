"""A generator and elementary functions for Numba, written without calls or branches so that LLVM vectorises them."""

import math

import numpy as np
from numba import from_dtype, njit
from numba.extending import intrinsic
from serve import BIAS, BITS, IS_F32, MANT, ROT_OUT, ROT_STATE, SHIFT, F, U

jit = njit(fastmath=True, error_model="numpy")
inline = njit(fastmath=True, error_model="numpy", forceinline=True)

# The walkers of a block, which the inner loop runs over.
B = 256
REAL, WORD = from_dtype(F), from_dtype(U)
ONE, ROOT_HALF = F(1).view(U), F(math.sqrt(0.5)).view(U)
LOG = (
    (2 / 7, 2 / 5, 2 / 3, 2)
    if IS_F32
    else (
        0.14798198605116586,
        0.15313837699209373,
        0.1818357216161805,
        0.22222198432149784,
        0.2857142874366239,
        0.3999999999940942,
        0.6666666666666735,
        2,
    )
)
SIN = (
    (-1.9515295891e-4, 8.3321608736e-3, -1.6666654611e-1, 1)
    if IS_F32
    else (
        1.58969099521155e-10,
        -2.5050760253406863e-08,
        2.7557313707070068e-06,
        -1.984126982985795e-04,
        8.33333333332249e-03,
        -0.16666666666666632,
        1,
    )
)
EXP = [1 / math.factorial(k) for k in range(6 if IS_F32 else 11, -1, -1)]
LOG, SIN, EXP = (tuple(map(F, coefficients)) for coefficients in (LOG, SIN, EXP))


@intrinsic
def as_real(_, word):
    return REAL(WORD), lambda context, builder, _, args: builder.bitcast(args[0], context.get_value_type(REAL))


@intrinsic
def as_word(_, real):
    return WORD(REAL), lambda context, builder, _, args: builder.bitcast(args[0], context.get_value_type(WORD))


@inline
def rotl(x, k):
    return U(U(x << U(k)) | U(x >> U(BITS - k)))


@inline
def xoshiro(s, i):
    a, b, c, d = s[i], s[i + B], s[i + 2 * B], s[i + 3 * B]
    out = U(rotl(U(a + d), ROT_OUT) + a)
    c, d = U(c ^ a), U(d ^ b)
    s[i], s[i + B] = a ^ d, b ^ c
    s[i + 2 * B], s[i + 3 * B] = c ^ U(b << U(SHIFT)), rotl(d, ROT_STATE)
    return out


@inline
def one_to_two(r):
    return as_real(U(U(r >> U(BITS - MANT)) | ONE))


@inline
def horner(x, coefficients):
    p = coefficients[0]
    for c in coefficients[1:]:
        p = p * x + c
    return p


@inline
def sigmoid(x):
    x = min(max(-x, F(-80)), F(80))
    k = np.rint(x * F(1 / math.log(2)))
    power = as_real(U(as_word(k + F(2.0**MANT + BIAS)) << U(MANT)))
    return F(1) / (F(1) + horner(x - k * F(math.log(2)), EXP) * power)


@inline
def box_muller(r1, r2):
    bits = U(as_word(F(2) - one_to_two(r1)) + U(ONE - ROOT_HALF))
    k = F(np.int32(bits >> U(MANT)) - np.int32(BIAS))
    m = as_real(U(U(bits & U((1 << MANT) - 1)) + ROOT_HALF))
    q = (m - F(1)) / (m + F(1))
    r = np.sqrt(abs(F(-2) * (k * F(math.log(2)) + q * horner(q * q, LOG))))
    a = (one_to_two(r2) - F(1.5)) * F(math.pi / 2)
    s = a * horner(a * a, SIN)
    c2 = F(1) - s * s
    return as_real(U(as_word(r * (c2 - s * s)) ^ U(r2 << U(BITS - 1)))), F(2) * r * s * np.sqrt(c2)


@inline
def xor_pattern(p):
    """The two inputs and the target, from two bits."""
    return F(np.int32(p & 1)), F(np.int32(p >> 1)), F(np.int32((p ^ (p >> 1)) & 1))
