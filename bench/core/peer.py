"""NumPy and SciPy versions of the dense operations. Prints seconds for each as JSON."""

import json
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special
from scipy.spatial.distance import cdist

Array = NDArray[np.float64]
LENGTHSCALE, NUGGET = 0.3, 1e-8


def best_time(task: Callable[[], object], prepare: Callable[[], object] = lambda: None) -> float:
    times: list[float] = []
    while len(times) < 4 or sum(times) < 0.3:
        prepare()
        start = time.perf_counter()
        task()
        times.append(time.perf_counter() - start)
    return min(times)


def gram(x: Array, out: Array) -> None:
    scaled = x / (np.sqrt(2) * LENGTHSCALE)
    np.exp(np.negative(cdist(scaled, scaled, "sqeuclidean", out=out), out=out), out=out)


def regularised_gram(x: Array, out: Array) -> None:
    gram(x, out)
    out.flat[:: len(x) + 1] += NUGGET


def factor(k: Array) -> Array:
    # The transpose is in Fortran's order, so LAPACK works in place.
    return np.asarray(linalg.lapack.dpotrf(k.T, lower=1, overwrite_a=1, clean=0)[0])


def weights(x: Array, out: Array) -> Array:
    regularised_gram(x, out)
    rate = 1 / (np.sqrt(2) * LENGTHSCALE)
    means = np.prod((special.erf(rate * x) + special.erf(rate * (1 - x))) * np.sqrt(np.pi) / (2 * rate), axis=1)
    lower = factor(out)
    return np.asarray(linalg.blas.dtrsv(lower, linalg.blas.dtrsv(lower, means, lower=1), lower=1, trans=1))


def matern_quadrature(x: Array, values: Array) -> float:
    """One rule as in the code of Chen, Naslidnyk and Briol: a Gram matrix and its inverse."""
    rate = np.sqrt(3) / LENGTHSCALE
    r = rate * np.abs(x[:, None] - x)
    inverse = np.linalg.inv((1 + r) * np.exp(-r) + NUGGET * np.eye(len(x)))
    means = sum(2 - (2 + s) * np.exp(-s) for s in (rate * x, rate * (1 - x))) / rate
    return float(means @ inverse @ values)


def nested(rng: np.random.Generator, n: int) -> float:
    theta, x = rng.random(n), rng.random((n, n))
    inner = np.array([matern_quadrature(row, row**2.5 + t**2.5) for t, row in zip(theta, x)])
    return matern_quadrature(theta, inner**2)


def main() -> None:
    rng = np.random.default_rng(1)
    seconds = {}
    for n in (32, 64, 128, 256, 512, 1024, 2048, 4096):
        x, out = rng.random((n, 4)), np.empty((n, n))
        seconds[f"weights {n}"] = best_time(partial(weights, x, out))
        if n in (1024, 4096):
            seconds[f"gram {n}"] = best_time(partial(gram, x, out))
    seconds["dpotrf 4096"] = best_time(partial(factor, out), partial(regularised_gram, x, out))
    seconds["nested"] = best_time(partial(nested, rng, 256))
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
