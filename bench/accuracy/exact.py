"""Write the exact values of the problems in tuning/ and unseen/ to reference.json.

Each inner expectation has a closed form, so only one or two outer integrals are
left to adaptive quadrature.
"""

import json
import pathlib
from collections.abc import Callable, Sequence
from math import atan, cos, exp, expm1, gamma, log, pi, sin, sqrt, tanh

import numpy as np
from scipy import integrate, optimize, special, stats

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


def positive_part(mean: float, sd: float) -> float:
    return mean * cdf(mean / sd) + sd * pdf(mean / sd)


def call(forward: float, strike: float, sd: float) -> float:
    d = log(forward / strike) / sd + sd / 2
    return forward * cdf(d) - strike * cdf(d - sd)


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


def tuning() -> dict[str, float]:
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
    }


def unseen() -> dict[str, float]:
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


if __name__ == "__main__":
    for folder, values in {"tuning": tuning(), "unseen": unseen()}.items():
        path = pathlib.Path(__file__).parent / folder / "reference.json"
        table = json.loads(path.read_text())
        for name, value in values.items():
            table.setdefault(name, {}).update(exact=value, exact_within=float(f"{1e-11 * abs(value):.0e}"))
        path.write_text(json.dumps(table, indent=1) + "\n")
