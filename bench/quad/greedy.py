"""Greedy variance reduction in vectorised NumPy: the peer of the selection study.

Reads candidates and their kernel means as doubles on stdin, and prints the best
of three times and the variance that the nodes explain.
"""

import sys
import time

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def select(family: str, x: Array, means: Array, nodes: int) -> float:
    """Pick nodes among the columns of x, which are in units of the lengthscale."""
    factor = np.empty((nodes, len(means)))
    covariance, variance = means.copy(), np.ones(len(means))
    half_norms = (x * x).sum(axis=0) / 2
    explained = 0.0
    for m in range(nodes):
        gains = covariance**2 / np.where(variance > 1e-14, variance, np.inf)
        best = int(gains.argmax())
        explained += gains[best]
        if family == "gaussian":
            section = np.exp(x[:, best] @ x - half_norms - half_norms[best])
        else:
            r = np.sqrt(3) * np.abs(x - x[:, best, None])
            section = (1 + r).prod(axis=0) * np.exp(-r.sum(axis=0))
        pivot = np.sqrt(variance[best])
        factor[m] = (section - factor[:m, best].copy() @ factor[:m]) / pivot
        covariance -= covariance[best] / pivot * factor[m]
        variance -= factor[m] ** 2
        variance[best] = 0
    return explained


def main() -> None:
    family, dim, lengthscale, nodes = sys.argv[1:]
    data = np.frombuffer(sys.stdin.buffer.read(), dtype="<f8")
    pool = len(data) // (int(dim) + 1)
    x = np.ascontiguousarray(data[:-pool].reshape(pool, -1).T) / float(lengthscale)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        explained = select(family, x, data[-pool:], int(nodes))
        times.append(time.perf_counter() - start)
    print(min(times), explained)


if __name__ == "__main__":
    main()
