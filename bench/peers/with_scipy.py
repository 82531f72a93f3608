"""Products with a sparse transfer operator, by SciPy. Usage: with_scipy.py f64 FILE

The file has a row (to, from, probability) of doubles for each move.
"""

import sys

import numpy as np
from scipy.sparse import csr_array
from serve import serve

to, source, probability = np.fromfile(sys.argv[2]).reshape(-1, 3).T
operator = csr_array((probability, (to.astype(np.int32), source.astype(np.int32))))


def w4(nodes, products):
    density = np.full(nodes, 1 / nodes)
    for _ in range(products):
        density = operator @ density
    return density.max()


serve({"w4": w4})
