"""Integrals and closed forms that the problems share."""

from collections.abc import Callable, Sequence
from math import exp, log, pi, sqrt

from scipy import integrate, optimize, special

Function = Callable[[float], float]


def cdf(z: float) -> float:
    return float(special.ndtr(z))


def pdf(z: float, sd: float = 1) -> float:
    return exp(-((z / sd) ** 2) / 2) / sqrt(2 * pi) / sd


def area(f: Function, lo: float, hi: float, kinks: Sequence[float] = ()) -> float:
    inside = [k for k in kinks if lo < k < hi] or None
    return float(integrate.quad(f, lo, hi, points=inside, epsabs=1e-14, epsrel=1e-13, limit=400)[0])


def normal_mean(f: Function, kinks: Sequence[float] = ()) -> float:
    return area(lambda z: f(z) * pdf(z), -12, 12, [0, *kinks])


def root(f: Function, lo: float, hi: float) -> float:
    return float(optimize.brentq(f, lo, hi, xtol=1e-15))


def normal_excess(f: Function) -> float:
    """E max(f(Z), 0) for an increasing f."""
    return area(lambda z: f(z) * pdf(z), root(f, -12, 12), 12)


def positive_mean(f: Function) -> float:
    """E max(f(Z), 0) for a smooth f with roots no closer than 0.1."""
    kinks = [root(f, k / 10, (k + 1) / 10) for k in range(-80, 80) if f(k / 10) * f((k + 1) / 10) < 0]
    return normal_mean(lambda z: max(f(z), 0), kinks)


def positive_part(mean: float, sd: float) -> float:
    return mean * cdf(mean / sd) + sd * pdf(mean / sd)


def call(forward: float, strike: float, sd: float) -> float:
    d = log(forward / strike) / sd + sd / 2
    return forward * cdf(d) - strike * cdf(d - sd)
