"""SciPy's dense weights and scikit-learn's features. Reads a request and prints figures, as JSON."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.spatial.distance import cdist
from sklearn.kernel_approximation import Nystroem, RBFSampler

Array = NDArray[np.float64]


def fastest(runs: int, task: Callable[[], object]) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        task()
        times.append(time.perf_counter() - start)
    return min(times)


def gaussian_gram(x: Array) -> Array:
    k = cdist(x, x, "sqeuclidean")
    k *= -0.5
    return np.asarray(np.exp(k, out=k))


def matern52_gram(x: Array) -> Array:
    """The upper triangle, a few rows at a time so that temporaries stay in cache."""
    x = np.sqrt(5) * x
    k = np.zeros((len(x), len(x)))
    for i in range(0, len(x), 8):
        block = np.exp(-cdist(x[i : i + 8], x[i:], "cityblock"))
        for axis in x.T:
            r = np.abs(axis[i : i + 8, None] - axis[i:])
            block *= 1 + r * (1 + r / 3)
        k[i : i + 8, i:] = block
    return k


def dense(request: dict[str, Any]) -> dict[str, float]:
    means, values = np.array(request["means"]), np.array(request["values"])
    x = np.reshape(request["nodes"], (len(means), -1)) / request["lengthscale"]
    start = time.perf_counter()
    k = {"gaussian": gaussian_gram, "matern52": matern52_gram}[request["family"]](x)
    k.flat[:: len(x) + 1] += request["nugget"]
    # The transpose is in Fortran's order, so LAPACK works in place.
    factor = linalg.cho_factor(k.T, lower=True, overwrite_a=True, check_finite=False)
    weights = linalg.cho_solve(factor, means, check_finite=False)
    return {"seconds": time.perf_counter() - start, "integral": float(weights @ values)}


def features(request: dict[str, Any]) -> dict[str, float]:
    x = np.random.default_rng(1).random((request["rows"], request["dim"]))
    options = {
        "gamma": 0.5 / request["lengthscale"] ** 2,
        "n_components": request["columns"],
        "random_state": 1,
    }
    return {
        "nystrom": fastest(3, lambda: Nystroem(**options).fit_transform(x)),
        "fourier": fastest(3, lambda: RBFSampler(**options).fit_transform(x)),
    }


def main() -> None:
    request = json.load(sys.stdin)
    print(json.dumps({"dense": dense, "features": features}[request["study"]](request)))


if __name__ == "__main__":
    main()
