"""Exact values of the problems in likelihoods/."""

from collections.abc import Callable
from math import exp, log, pi, sqrt

import numpy as np
from formulas import Function, area, cdf, normal_mean, pdf, positive_part
from scipy import special, stats


def count_gain() -> float:
    counts = np.arange(400)
    given = area(lambda r: float(special.entr(stats.poisson.pmf(counts, r)).sum() * stats.gamma.pdf(r, 3, scale=2)), 0, 100, [1, 10])
    return float(special.entr(stats.nbinom.pmf(counts, 3, 1 / 3)).sum()) - given


def reading_gain(response: Function, density: Function, lo: float, hi: float, noise: float) -> float:
    """The entropy of a reading whose mean lies between 0 and 1.5, less that of its noise."""

    def evidence(y: float) -> float:
        return area(lambda t: pdf(y - response(t), noise) * density(t), lo, hi, list(np.linspace(lo, hi, 25)))

    return area(lambda y: float(special.entr(evidence(y))), -0.5, 2, [0, 0.5, 1, 1.45]) - log(2 * pi * exp(1) * noise**2) / 2


def binomial_gain(trials: int, mean: Callable[[Function], float]) -> float:
    """mean averages a function of the chance of success over its prior."""

    def chance(y: int) -> Function:
        return lambda p: float(special.comb(trials, y) * p**y * (1 - p) ** (trials - y))

    given = mean(lambda p: sum(float(special.entr(chance(y)(p))) for y in range(trials + 1)))
    return sum(float(special.entr(mean(chance(y)))) for y in range(trials + 1)) - given


def posterior_spread(z: float) -> float:
    def moment(k: int) -> float:
        return normal_mean(lambda x: x**k * (1 + (1.5 * z - x) ** 2) ** -2.5, [1.5 * z])

    return moment(2) / moment(0) - (moment(1) / moment(0)) ** 2


def odds(z: float) -> float:
    p = 2 * area(lambda b: pdf(b) * normal_mean(lambda a: float(special.expit(z / 2 + 2 * a + b))), 0, 9)
    return p / (1 - p)


def sharpe(t: float) -> float:
    mean = 2 * positive_part(t / 2, 1) - t / 2
    return mean / sqrt(1 + t * t / 4 - mean**2)


def window_mean(z: float) -> float:
    def moment(k: int) -> float:
        return area(lambda u: (1.1 * z + 1.5 * u) ** k * (1 - u * u) ** 2 * exp(-1.65 * z * u - 1.125 * u * u), -1, 1)

    return (moment(1) / moment(0)) ** 2


def lifetime_gain() -> float:
    """A Lomax law's entropy, less an exponential's on average."""
    return 1.5 - log(2) - (1 - float(special.digamma(2)))


def probit_gain() -> float:
    def entropy(p: float) -> float:
        return float(special.entr(p) + special.entr(1 - p))

    return entropy(cdf(-1 / sqrt(5))) - normal_mean(lambda a: entropy(cdf(2 * a - 1)))


def values() -> dict[str, float]:
    return {
        "count-gain": count_gain(),
        "two-roots": area(lambda y: log(normal_mean(lambda x: exp(-2 * (y - x * x) ** 2), [-2, -1, 1, 2])), 0, 3) / 3,
        "posterior-mean": 1 / 1.49,
        "tiny-likelihood": 460 - 200 * log(10) + area(lambda y: log((exp(-0.4 * y * y) + exp(-0.4 * (y - 2) ** 2)) / sqrt(5)), -1, 1) / 2,
        "window-mean": normal_mean(window_mean),
        "tail-mean": normal_mean(lambda z: positive_part(z / 2, 1) / cdf(z / 2)),
        "odds": float(sum(w * odds(z) for z, w in zip(*special.roots_hermitenorm(24)))) / sqrt(2 * pi),
        "sharpe": normal_mean(sharpe),
        "decay-gain": reading_gain(lambda z: exp(-exp(0.6 * z)), pdf, -9, 9, 0.05),
        "cubic-gain": reading_gain(lambda t: t**3 + 0.45 * t, lambda t: 1, 0, 1, 0.05),
        "logit-gain": binomial_gain(10, lambda h: normal_mean(lambda z: h(float(special.expit(2 + sqrt(2) * z))))),
        "trial-gain": binomial_gain(20, lambda h: area(lambda p: h(p) * 30 * p * (1 - p) ** 4, 0, 1)),
        "trial-value": float(sum(stats.betabinom.pmf(y, 15, 4, 6) * max(40 * (4 + y) - 400, 0) for y in range(16))),
        "posterior-spread": normal_mean(posterior_spread),
        "cost-ratio": normal_mean(lambda t: 2 * (2 * positive_part(t, 1) - t) / normal_mean(lambda x: float(special.expit(t + 2 * x)))),
        "lifetime-gain": lifetime_gain(),
        "probit-gain": probit_gain(),
        "rate-estimate": 0.6,
    }
