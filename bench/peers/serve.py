"""What the Python peers share. Each is started as `SCRIPT f32|f64 [VARIANT]`, and stays, so that it compiles once."""

import json
import sys
import time

import numpy as np

IS_F32 = sys.argv[1] == "f32"
VARIANT = sys.argv[-1]
# A real, and a word as wide.
F, U = (np.float32, np.uint32) if IS_F32 else (np.float64, np.uint64)
# The format's bits, and the constants of xoshiro128++ or xoshiro256++.
BITS, MANT, BIAS, ROT_OUT, SHIFT, ROT_STATE = (32, 23, 127, 7, 9, 11) if IS_F32 else (64, 52, 1023, 23, 17, 45)
W2_START = np.array((0.5, -0.4, 0.1, -0.3, 0.6, -0.2, 0.4, 0.3, -0.1), F)


def seeds(*shape):
    return np.random.default_rng(1).integers(1, np.iinfo(U).max, shape, U)


def serve(workloads):
    """Answers each line `WORKLOAD WALKERS STEPS` with the CPU seconds it took, and a statistic that shows the work."""
    for line in sys.stdin:
        name, *sizes = line.split()
        began = time.process_time()
        stat = float(workloads[name](*map(int, sizes)))
        print(json.dumps({"seconds": time.process_time() - began, "stat": stat}), flush=True)
