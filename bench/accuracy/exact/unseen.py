"""Exact values of the problems in unseen/."""

from math import atan, exp, gamma, log, sqrt, tanh

import numpy as np
from formulas import Function, area, call, cdf, normal_excess, normal_mean, pdf, root
from scipy import stats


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
    }
