"""Exact values of the problems in unseen/."""

from math import atan, cos, exp, gamma, log, pi, sin, sqrt, tanh

import numpy as np
from formulas import Function, area, call, cdf, normal_excess, normal_mean, pdf, positive_mean, positive_part, root
from scipy import special, stats


def straddle() -> float:
    def at(vol: float) -> float:
        def excess(z: float) -> float:
            spot = 50 * exp(0.15 * z)
            return 2 * call(spot, 50, vol) - (spot - 50) - 12

        lowest = -vol / 2 * vol / 0.15
        kinks = [root(excess, -12, lowest), root(excess, lowest, 12)] if excess(lowest) < 0 else []
        return normal_mean(lambda z: max(excess(z), 0), kinks)

    closing = root(lambda vol: 50 * (2 * cdf(vol) - 1) - 12, 0.1, 0.4)
    return area(at, 0.1, 0.4, [closing]) / 0.3


def three_options() -> float:
    gain, q = exp(0.045), 3 / 7
    options: list[Function] = [lambda p: 100 * q, lambda p: 1100 * p * gain - 400, lambda p: 900 * p * p + 50 * q * gain - 140]
    kinks = [(100 * q + 400) / (1100 * gain), sqrt((100 * q + 140 - 50 * q * gain) / 900)]
    kinks += [float(r) for r in np.roots([900, -1100 * gain, 50 * q * gain + 260])]
    return 250000 + area(lambda p: max(o(p) for o in options) * stats.beta.pdf(p, 8, 12), 0, 1, kinks)


def queue() -> float:
    gaps = np.arange(1, 80)
    return float(stats.gamma.sf(root(lambda d: stats.skellam.pmf(gaps, d, 3) @ gaps - 2, 1, 10), 9, scale=1 / 3))


def corridor(t: float) -> float:
    inside = cdf((1.5 - t) / sqrt(1.25)) - cdf((-0.5 - t) / sqrt(1.25))
    return inside * (1 - inside)


def lorentz(centre: float, square: float) -> float:
    width = sqrt(square)
    return (atan((1 - centre) / width) + atan(centre / width)) / width


def certainty_equivalent(t: float) -> float:
    z = (1 - t) / 0.7
    return -log(exp(1.05**2 / 2 - 1.5 * t) * cdf(z + 1.05) + exp(-1.5) * cdf(-z)) / 1.5


def epidemic(z: float) -> float:
    return 1000 * normal_mean(lambda w: 1 / (1 + 50 * exp(-3 * exp(0.25 * z) - 0.5 * w))) - 350


def laplace_evidence(y: float) -> float:
    return 2 + float(np.logaddexp(-2 * y + special.log_ndtr(y - 2), 2 * y + special.log_ndtr(-y - 2)))


def stock_out(mean: float) -> float:
    stock, demand = np.arange(21), np.arange(150)
    return sqrt(stats.binom.pmf(stock, 20, 0.8) @ np.maximum(demand - stock[:, None], 0) @ stats.poisson.pmf(demand, mean) + 0.1)


def stop_loss() -> float:
    def excess(shape: float) -> float:
        return float(shape * special.gammaincc(shape + 1, 5) - 5 * special.gammaincc(shape, 5)) - 0.5

    return area(excess, root(excess, 2, 6), 6) / 4


def tiered_price(z: float) -> float:
    level = 3 + 0.3 * z
    return 3 * exp(level + 0.08) * (1 - 0.2 * cdf((level + 0.16 - log(25)) / 0.4)) - 60


def collar(z: float) -> float:
    forward = exp(0.03125 - 0.2 * z)
    return 1 - exp(0.00005 - 0.03) * (0.85 + call(forward, 0.85, 0.25) - call(forward, 1.2, 0.25))


def responders() -> float:
    cost = exp(-0.555)
    return area(lambda p: (1.5 * p - cost) * float(stats.beta.pdf(p, 5, 7)), cost / 1.5, 1)


def spread_gain() -> float:
    def evidence(y: float) -> float:
        return normal_mean(lambda z: pdf(y, exp(z / 2)), [-4, -2, 2, 4])

    return 2 * area(lambda y: float(special.entr(evidence(y))), 0, 300, [0.1, 1, 5, 20]) - log(2 * pi * exp(1)) / 2


def two_of_three(t: float) -> float:
    p = cdf(t / 2 - 1)
    return (3 * p * p - 2 * p**3) ** 2


def values() -> dict[str, float]:
    def fading(i: int) -> float:
        return normal_mean(lambda z: sqrt(max(1 + tanh(z) / i**2, 0)))

    return {
        "straddle": straddle(),
        "corridor": area(corridor, -1, 2) / 3,
        "pareto-layer": area(lambda a: ((2 ** (1 - a) - 10 ** (1 - a)) / (a - 1)) ** 2, 1.5, 3) / 1.5,
        "two-readings": log(6) / 2,
        "three-options": three_options(),
        "fading-product": fading(1) * fading(3) * fading(5),
        "queue": queue(),
        "noisy-plane": call(exp(3 / 32), 1, sqrt(3) / 4),
        "lorentz-peak": area(lambda c: log(lorentz(c, 0.002) * lorentz(0.4, 0.05)), 0.2, 0.8) / 0.6,
        "far-tail": cdf(2 * pdf(0) + gamma(1 + 1 / 1.5) - 4.8),
        "spread-option": normal_excess(lambda z: 100 * call(exp(0.2 * z), 1, sqrt(0.13 - 0.048)) - 10),
        "certainty-equivalent": normal_mean(certainty_equivalent),
        "correlated-drugs": exp(0.13) - 0.6 + positive_mean(lambda z: exp(0.3 * z) + 0.1 - exp(0.11 + 0.2 * z)),
        "cubes": (3.2**2 + 8 * (1 / 4 - 0.16)) / 4.5**2,
        "epidemic": normal_excess(epidemic),
        "heavy-market": float(stats.t.sf(2.7 / 0.8, 3)),
        "laplace-evidence": normal_mean(laplace_evidence),
        "line-gain": log((1 + 3 / 0.16) * (1 + 2 / 0.16)) / 2,
        "norm-of-six": call(sqrt(2) * gamma(3.5) / 2 * exp(0.045), 2.5, 0.3),
        "sine-evidence": area(lambda y: log(area(lambda x: exp(-8 * (y - sin(x)) ** 2), 0, 6) / 6), -1.2, 1.2) / 2.4,
        "stock-out": area(stock_out, 5, 25) / 20,
        "stop-loss": stop_loss(),
        "test-value": call(exp(1 / 8), exp(0.045), sqrt(2) / 4),
        "tiered-price": normal_excess(tiered_price),
        "collar": normal_excess(collar),
        "double-digital": positive_mean(lambda z: 100 * cdf((0.1 * z - log(1.05)) / 0.2) * cdf((-0.05 * z - log(0.9)) / 0.3) - 25),
        "eight-factors": positive_part(-3, sqrt(2)),
        "excess-ratio": normal_mean(lambda z: call(1, 2 / exp(0.4 * z + 0.32), 0.8)),
        "inventory-cost": positive_mean(lambda z: 6 * positive_part(15 * z - 10, 20) - (15 * z - 10) - 45),
        "responders": responders(),
        "ripple": area(lambda t: ((cos(4 * t) - cos(4 * t + 6)) / 6 + 0.1 * t - 0.1) ** 2, 0, 3) / 3,
        "spread-gain": spread_gain(),
        "two-of-three": normal_mean(two_of_three),
        "wear": cdf(-log(3 / (gamma(1 + 1.3 / 3) * 625 / 552)) / 0.6),
    }
