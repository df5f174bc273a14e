"""Exact values of the problems in tuning/."""

from math import cos, exp, expm1, gamma, log, pi, sin, sqrt

import numpy as np
from formulas import area, call, cdf, normal_excess, normal_mean, pdf, positive_mean, positive_part, root
from scipy import special, stats


def few_of_forty() -> float:
    slope, level = 0.26, (1 - cos(5)) / 5 - 1.5

    def over_x7(x3: float) -> float:
        low = expm1(x3) / x3 + level
        return (max(low + slope, 0) ** 2 - max(low, 0) ** 2) / (2 * slope)

    def kink(shift: float) -> float:
        return root(lambda x: expm1(x) / x + level + shift, 1e-9, 1)

    return area(over_x7, 0, 1, [kink(0), kink(slope)])


def rough_outer() -> float:
    # t1 + t2 - t3 and t1 - t2 are uncorrelated, so the three terms are independent.
    p = cdf(-1 / sqrt(3))
    means = [sqrt(6 / pi), 2 * p, exp(-9)]
    squares = [3, 4 * p, (1 + exp(-36)) / 2]
    return sum(means) ** 2 + sum(s - m * m for s, m in zip(squares, means))


def oscillation() -> float:
    rates = [1.5, 1, 0.8, 2, 0.5]
    size, phase = float(np.prod([sin(a / 2) / (a / 2) for a in rates])), 1 + sum(rates) / 2

    def density(s: float) -> float:  # of a sum of three uniforms
        return (s**2 - 3 * max(s - 1, 0) ** 2 + 3 * max(s - 2, 0) ** 2) / 2

    kinks = [1, 2, *(((k + 0.5) * pi - phase) / 2 for k in range(5))]
    return size * area(lambda s: abs(cos(phase + 2 * s)) * density(s), 0, 3, kinks)


def storms() -> float:
    def capped(shape: int) -> float:
        return float(shape * special.gammainc(shape + 1, 6) + 6 * special.gammaincc(shape, 6))

    return float(sum(stats.poisson.pmf(k, 2) * (0.8 * capped(1 + k) ** 2 + 0.2 * capped(4 + k) ** 2) for k in range(50)))


def overbooking() -> float:
    counts = np.arange(21)
    return area(lambda p: log(1 + stats.binom.pmf(counts, 20, p) @ np.maximum(counts - 6, 0)) * 30 * p * (1 - p) ** 4, 0, 1)


def asian() -> float:
    early, late = 0.1 * sqrt(1 + (7 / 8) ** 2), 0.1 * sqrt(91) / 8
    return normal_excess(lambda z: call(100 * exp(early * z + late**2 / 2), 100, late) - 6)


def barrier() -> float:
    def value(z: float) -> float:
        return area(lambda w: call(100 * exp(0.15 * z + 0.2 * w + 0.02), 100, 0.2) * pdf(w), min((log(0.9) - 0.15 * z) / 0.2, 12), 12)

    return normal_excess(lambda z: value(z) - 10)


def cohort() -> float:
    def benefit(risk: float) -> float:
        return 15000 * area(lambda p: -expm1(-10 * p * risk) / (p * risk) * p**11 * (1 - p) ** 87 / special.beta(12, 88), 0, 1, [0.1, 0.2])

    usual = benefit(1)
    return usual + normal_excess(lambda z: benefit(exp(-0.3 - 0.25 * z)) - 8000 - usual)


def entropy(z: float) -> float:
    p = normal_mean(lambda w: float(special.expit(3 * z + w * sqrt(1 + (1.05 * z) ** 2))))
    return float(special.entr(p) + special.entr(1 - p))


def three_calls(z: float) -> float:
    m = 0.15 * z
    return call(exp(m + 0.02), 1, 0.2) - 2 * call(exp(m / 2 + 0.045), 1.1, 0.3) + call(exp(0.03125 - 0.4 * m), 0.9, 0.25) - 0.06


def sum_basket(z: float) -> float:
    def given(w: float) -> float:
        forward, strike = exp(0.2 * z + 0.08), 2.2 - exp(0.2 * z + 0.3 * w)
        return call(forward, strike, 0.4) if strike > 0 else forward - strike

    return normal_mean(given, [(log(2.2) - 0.2 * z) / 0.3]) - 0.3


def survival() -> float:
    def excess(scale: float) -> float:
        return area(lambda k: scale * gamma(1 + 1 / k) * float(special.gammainc(1 / k, (5 / scale) ** k)), 0.8, 2) / 1.2 - 3

    return area(lambda s: excess(s) * float(stats.gamma.pdf(s, 20, scale=0.2)), root(excess, 1, 10), 20)


def capped_claims() -> float:
    paid = [0, *(n * exp(0.82) - call(n * exp(0.82), 10, 0.8) for n in range(1, 13))]
    return area(lambda p: float((stats.binom.pmf(range(13), 12, p) @ paid) ** 2 * stats.beta.pdf(p, 3, 12)), 0, 1)


def regimes(z: float) -> float:
    return 92 * call(1, exp(0.01125 - 0.1 * z), 0.15) + 8 * call(1, exp(0.06125 - 0.3 - 0.1 * z), 0.35) - 9


def transitions() -> float:
    def options(w: float) -> list[float]:
        return [3000 * w + 2000 / 3 * (1 - w), 4200 * w + 1000 * (1 - w) - 900, 2000 * w + 4000 * 10 / 21 * (1 - w) ** 2 + 650]

    def best(w: float) -> float:
        return max(options(w)) * float(stats.beta.pdf(w, 14, 6))

    kinks = [root(lambda w: options(w)[0] - options(w)[1], 0, 1), root(lambda w: options(w)[0] - options(w)[2], 0, 1)]
    return area(best, 0, 1, kinks)


def roots() -> float:
    first, square = area(lambda t: sqrt(t) + 2 * t / 3, 0, 1), area(lambda t: (sqrt(t) + 2 * t / 3) ** 2, 0, 1)
    return (first + 4 / 3 + 4 / 9) ** 2 + square - first**2 + 2 / 18


def schedule() -> float:
    def excess(a: float) -> float:
        return positive_part(a - 5, sqrt(3.25)) - 1

    return area(lambda a: excess(a) * float(stats.triang.pdf(a, 2 / 7, 2, 7)), root(excess, 2, 9), 9)


def knock_in(z: float) -> float:
    return area(lambda w: call(1, exp(0.1 * z + 0.25 * w + 0.01125), 0.15) * pdf(w), -12, (log(0.8) - 0.1 * z) / 0.25) - 0.1


def values() -> dict[str, float]:
    return {
        "digital": normal_excess(lambda z: 100 * cdf((log(100 / 105) - 0.065 + 0.2 * z) / 0.3) - 40),
        "defaults": normal_mean(lambda z: sum(w * cdf((0.6 * z - c) / 0.8) for w, c in [(1, 1), (2, 1.5), (3, 0.5)]) ** 2),
        "heavy-tail": sqrt(2 * sqrt(3) / pi) * exp(1 / 32),
        "conditional-sd": normal_mean(lambda t: sqrt(exp(2 * t / 3) + sin(t) ** 2)),
        "overbooking": overbooking(),
        "few-of-forty": few_of_forty(),
        "noisy": cdf(-root(lambda t: t + 0.3 * sin(2 * t) - 1.2, -5, 5)),
        "two-peaks": normal_mean(lambda y: log(sqrt(2 * pi) * (0.7 * pdf(y, sqrt(1.0225)) + 0.3 * pdf(y, sqrt(0.89))))),
        "close-call": positive_part(-3, 20 * exp(0.08)),
        "rough-outer": rough_outer(),
        "best-of-three": area(lambda v: positive_part(1.5 / sqrt(pi) * v - 1, 0.5), 0.5, 1.5),
        "rare-inner": normal_mean(lambda z: sqrt(cdf((z - 3) / sqrt(3)))),
        "oscillation": oscillation(),
        "storms": storms(),
        "noisy-smooth": 5.5 + (5.5**2 + 1 / 12) / 100,
        "disc": area(lambda r: log(1.1 - exp(-r * r / 2)), 0.5, 2) / 1.5,
        "sawtooth": normal_mean(lambda t: positive_part(sin(t) / 2, 1)),
        "sobol-product": (1 + 1 / 27) ** 6,
        "twenty-loans": normal_excess(lambda z: 20 * cdf(0.5 * z - 1.5) - 3),
        "needle": area(lambda y: log(sqrt(2 * pi) * (0.02 + 0.03 * y)), 0.3, 0.7) / 0.4,
        "count-outer": float(sum(stats.poisson.pmf(k, 0.3) * cdf(k * exp(0.5) - 4) for k in range(30))),
        "edge-pole": 2 + positive_part(1 / 0.6 - 2, 1),
        "steep-pole": 3 + positive_part(1 / 0.3 - 3, 1),
        "asian": asian(),
        "barrier": barrier(),
        "cohort": cohort(),
        "entropy": normal_mean(entropy),
        "three-calls": positive_mean(three_calls),
        "sum-basket": normal_excess(sum_basket),
        "survival": survival(),
        "capped-claims": capped_claims(),
        "ishigami": 3.5**2 + (1 + pi**4 / 25 + pi**8 / 900) / 2,
        "regimes": normal_excess(regimes),
        "transitions": transitions(),
        "roots": roots(),
        "folded-sum": positive_mean(lambda t: 2 * positive_part(t, sqrt(12) / 3) - t - 1.2),
        "worst-of-five": cdf(normal_mean(lambda z: 5 * z * cdf(z) ** 4) - 3),
        "rare-default": normal_excess(lambda t: exp(0.245) / (1 + exp(3.5 - t)) - 0.04),
        "wide-lognormal": normal_mean(lambda t: log(exp(t + 1.125) + 6)),
        "delta-gamma": float(stats.chi2.sf(9, 3)),
        "switch": normal_mean(lambda t: sqrt(t * t / 4 + 0.64 if t > 0.3 else exp(t / 2 + 0.32)), [0.3]),
        "schedule": schedule(),
        "franchise": normal_excess(lambda z: exp(0.4 * z + 0.25) * cdf((0.4 * z + 0.5 - log(2)) / sqrt(0.5)) - 0.8),
        "series": 1 - 2 * exp(-0.45) / 1.05**6 + exp(-0.9) / 1.1**6,
        "both-fail": normal_mean(lambda z: sqrt(cdf(0.6 * z - 1) * cdf(0.3 * z - 0.5))),
        "knock-in": cdf(root(knock_in, -8, 8)),
    }
