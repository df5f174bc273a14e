"""Reference values for examples/voi and the models here, and the least error that a table allows.

Nothing here shares code or method with package voi: conditional means are in
closed form or by Gauss rules, and the outer means are by scrambled Sobol points.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

Array = NDArray[np.float64]


def uniforms(dim: int, power: int, seed: int) -> Array:
    points: Array = stats.qmc.Sobol(dim, seed=seed).random_base2(power).T
    return points.clip(1e-12, 1 - 1e-12)


def report(name: str, values: list[float]) -> None:
    print(f"{name:40} {np.mean(values):10.5f} {stats.sem(values):9.5f}")


def show(name: str, dim: int, benefits: Callable[[Array], list[Array]]) -> None:
    """Print E max - max E of the conditional net benefits, with its standard error."""
    values = []
    for seed in range(8):
        rows = np.array(np.broadcast_arrays(*benefits(uniforms(dim, 15, seed))))
        values.append(rows.max(axis=0).mean() - rows.mean(axis=1).max())
    report(name, values)


def screening() -> None:
    nodes, weights = special.roots_hermitenorm(16)
    weights = weights / weights.sum()
    means = {
        "prevalence": 12 / 400,
        "sensitivity": 34 / 42,
        "specificity": 0.92,
        "stage": (12 + 0.4 * 9) / 26,
        "benefit": np.exp(-0.7 + 0.45**2 / 2),
        "treatment": 4000,
        "scan": 150,
        "harm": 0.004,
    }

    def benefits(**known: Array) -> list[Array]:
        v = means | known
        worth = 25000 * v["benefit"] * v["stage"] - v["treatment"]
        found = v["prevalence"] * v["sensitivity"]
        alarms = (1 - v["prevalence"]) * (1 - v["specificity"])
        blood = found * (worth - v["scan"]) - alarms * (25000 * v["harm"] + v["scan"]) - 48
        return [np.zeros(1), blood, v["prevalence"] * worth - 0.6 * v["scan"]]

    def sensitivity(u: Array, z: Array) -> Array:
        """At the quantile u of specificity, and a normal score of its own."""
        return np.asarray(stats.beta.ppf(special.ndtr(-0.4 * special.ndtri(u) + np.sqrt(0.84) * z), 34, 8))

    def benefit(u: Array) -> Array:
        return np.exp(-0.7 + 0.45 * np.asarray(special.ndtri(u)))

    def everything(u: Array) -> list[Array]:
        early = stats.beta.ppf(u[2], 12, 14)
        return benefits(
            benefit=benefit(u[0]),
            prevalence=stats.beta.ppf(u[1], 12, 388),
            stage=early + 0.4 * (1 - early) * stats.beta.ppf(u[3], 9, 5),
            treatment=stats.gamma.ppf(u[4], 16, scale=250),
            specificity=stats.beta.ppf(u[5], 92, 8),
            sensitivity=sensitivity(u[5], special.ndtri(u[6])),
            scan=150 + 20 * special.ndtri(u[7]),
            harm=stats.gamma.ppf(u[8], 2, scale=0.002),
        )

    def specificity(u: Array) -> list[Array]:
        grid = special.ndtr(np.linspace(-6, 6, 600))
        expected = sensitivity(grid[:, None], nodes) @ weights
        return benefits(
            specificity=stats.beta.ppf(u[0], 92, 8),
            sensitivity=np.interp(u[0], grid, expected),
        )

    def late(u: Array) -> list[Array]:
        return benefits(stage=(1 - stats.beta.ppf(u[0], 5, 21)) * (12 + 0.4 * 9) / 21)

    def study(u: Array, size: int = 100) -> list[Array]:
        """The three results bear on independent variables, so each posterior is one-dimensional."""
        grid = (np.arange(1000) + 0.5) / 1000
        grid, mass = special.ndtr(10 * grid - 5), stats.norm.pdf(10 * grid - 5)

        def posterior(values: Array, likelihood: Array) -> Array:
            return np.asarray((likelihood * mass) @ values / (likelihood @ mass))

        counts, readings = np.arange(size + 1)[:, None], np.linspace(-2, 5, 1500)
        prevalences, sensitivities = (
            stats.beta.ppf(grid, 12, 388),
            stats.beta.ppf(grid, 34, 8),
        )
        specificities = (
            stats.beta.ppf(
                special.ndtr(-0.4 * special.ndtri(grid)[:, None] + np.sqrt(0.84) * nodes),
                92,
                8,
            )
            @ weights
        )
        cases = stats.poisson.pmf(np.arange(200)[:, None], 10 * size * prevalences)
        detected = stats.binom.pmf(counts, size, sensitivities)
        i, j = (np.searchsorted(np.cumsum(p @ mass) / (p @ mass).sum(), v) for p, v in ((cases, u[2]), (detected, u[3])))
        noise = 2 / np.sqrt(size)
        expected = posterior(benefit(grid), stats.norm.pdf(readings[:, None], benefit(grid), noise))
        return benefits(
            prevalence=posterior(prevalences, cases)[i],
            sensitivity=posterior(sensitivities, detected)[j],
            specificity=posterior(specificities, detected)[j],
            benefit=np.interp(benefit(u[0]) + noise * special.ndtri(u[1]), readings, expected),
        )

    show("screening: EVPI", 9, everything)
    show("screening: benefit", 1, lambda u: benefits(benefit=benefit(u[0])))
    show("screening: specificity", 1, specificity)
    show("screening: late", 1, late)
    show(
        "screening: benefit, prevalence",
        2,
        lambda u: benefits(benefit=benefit(u[0]), prevalence=stats.beta.ppf(u[1], 12, 388)),
    )
    show("screening: EVSI, size 100", 4, study)


def flood_wall() -> None:
    nodes, weights = special.roots_hermitenorm(24)
    trends, weights = 0.3 + 0.15 * nodes.clip(-7, 7), weights / weights.sum()
    mean_exposure, mean_cost = np.exp(3 + 0.7**2 / 2), 14 / 3 + 0.8

    def saved(trend: Array) -> Array:
        """The expected overtopping that the higher wall prevents."""
        scale = 1.2 + trend
        low, high = (special.gammainc(0.4, (level / scale) ** 2.5) for level in (1.4, 2.2))
        return np.asarray(scale * special.gamma(1.4) * (high - low))

    def exposure(u: Array) -> Array:
        return np.exp(3 + 0.7 * np.asarray(special.ndtri(u)))

    def everything(u: Array) -> list[Array]:
        surge = stats.weibull_min.ppf(u[0], 2.5) * (1.5 + 0.15 * special.ndtri(u[2]))
        cost = stats.triang.ppf(u[3], 0.25, 3, 4) + 4 * (u[4] < 0.2)
        return [np.zeros(1), exposure(u[1]) * (surge.clip(1.4, 2.2) - 1.4) - cost]

    def surge(u: Array) -> list[Array]:
        level = stats.weibull_min.ppf(u[0], 2.5) * (1.5 + 0.15 * special.ndtri(u[1]))
        return [np.zeros(1), mean_exposure * (level.clip(1.4, 2.2) - 1.4) - mean_cost]

    def trend(u: Array, share: float) -> list[Array]:
        """When data reveal the given share of the trend's variance."""
        centres = 0.3 + 0.15 * np.sqrt(share) * special.ndtri(u[0])
        expected = saved(centres[:, None] + np.sqrt(1 - share) * (trends - 0.3)) @ weights
        return [np.zeros(1), mean_exposure * expected - mean_cost]

    mean_saved = saved(trends) @ weights
    show("flood wall: EVPI", 5, everything)
    show("flood wall: surge", 2, surge)
    show("flood wall: trend", 1, lambda u: trend(u, 1))
    show(
        "flood wall: exposure",
        1,
        lambda u: [np.zeros(1), exposure(u[0]) * mean_saved - mean_cost],
    )
    show(
        "flood wall: rotten",
        1,
        lambda u: [np.zeros(1), mean_exposure * mean_saved - 14 / 3 - 4 * (u[0] < 0.2)],
    )
    show(
        "flood wall: EVSI, size 10",
        1,
        lambda u: trend(u, 0.15**2 / (0.15**2 + 0.5**2 / 10)),
    )


def shapes() -> None:
    jump = 2 * special.ndtr(-1)
    mean = jump + 1.5 + 1 - 3
    show("shapes: wave", 1, lambda u: [np.zeros(1), mean + np.sin(6 * np.pi * u[0])])
    show(
        "shapes: jump",
        1,
        lambda u: [np.zeros(1), mean - jump + 2 * (special.ndtri(u[0]) > 1)],
    )
    show(
        "shapes: tail",
        1,
        lambda u: [
            np.zeros(1),
            mean - 1.5 + 3 * special.expit(2 * special.ndtri(u[0])),
        ],
    )
    show("shapes: east, north", 1, lambda u: [np.zeros(1), mean - 1 + 3 * u[0] ** 2])


def plug_in(
    model: str,
    factors: dict[str, Callable[[Array], Array]],
    benefits: Callable[[dict[str, Array]], list[Array]],
    groups: list[str],
) -> None:
    """For net benefits that are linear in each of some independent factors.

    A factor is a function of a uniform variate. It may have several rows.
    """
    scores = np.linspace(-8, 8, 2**20)
    mass = stats.norm.pdf(scores) / stats.norm.pdf(scores).sum()
    means = {n: (f(special.ndtr(scores)) @ mass)[..., None] for n, f in factors.items()}
    today = max(np.max(b) for b in benefits(means))
    for group in groups:
        names, values = group.split(",") if group else list(factors), []
        for seed in range(8):
            known = zip(names, uniforms(len(names), 17, seed))
            rows = benefits(means | {n: factors[n](u) for n, u in known})
            values.append(np.max(np.broadcast_arrays(*rows), axis=0).mean() - today)
        report(f"{model}: {group or 'EVPI'}", values)


def count(cdf: Callable[[Array], Array]) -> Callable[[Array], Array]:
    table = cdf(np.arange(99.0))
    return lambda u: np.searchsorted(table, u).astype(float)


def rare() -> None:
    def excess(mean: Array, sd: float) -> Array:
        z = (mean - 3) / sd
        return np.asarray(sd * (stats.norm.pdf(z) + z * special.ndtr(z)))

    def benefits(v: dict[str, Array]) -> list[Array]:
        return [np.zeros(1), v["effect"] - v["harm"] * v["loss"] - 2000 * v["load"]]

    factors: dict[str, Callable[[Array], Array]] = {
        "effect": stats.norm(2, 1).ppf,
        "harm": count(stats.bernoulli(0.002).cdf),
        "loss": stats.lognorm(0.5, scale=np.exp(5)).ppf,
        "load": lambda u: (special.ndtri(u) - 3).clip(0),
    }
    plug_in("rare", factors, benefits, ["", "effect", "harm", "load"])
    factors["load"] = lambda u: excess(np.sqrt(0.8) * special.ndtri(u), np.sqrt(0.2))
    plug_in("rare, EVSI at size 4", factors, benefits, ["load"])


def doses() -> None:
    d = np.arange(1.0, 13)[:, None]

    def benefits(v: dict[str, Array]) -> list[Array]:
        return list(v["top"] * v["half"] - v["toxicity"] * d * d - v["price"] * d)

    factors: dict[str, Callable[[Array], Array]] = {
        "top": stats.norm(10, 2).ppf,
        "half": lambda u: d / (np.exp(1 + 0.6 * special.ndtri(u)) + d),
        "toxicity": stats.gamma(4, scale=0.01).ppf,
        "price": stats.uniform(0.05, 0.3).ppf,
    }
    plug_in("doses", factors, benefits, ["", "half", "toxicity", "top,price"])
    factors["top"] = stats.norm(10, 2 * np.sqrt(0.8)).ppf
    factors["toxicity"] = lambda u: (4 + count(stats.nbinom(4, 0.5).cdf)(u)) / 200
    plug_in("doses, EVSI at size 100", factors, benefits, ["top,toxicity"])


def skewed() -> None:
    def benefits(v: dict[str, Array]) -> list[Array]:
        return [np.zeros(1), 80 * v["effect"] - v["cost"] - v["repairs"]]

    def cost(sd: float) -> Callable[[Array], Array]:
        """Its expectation, once so much of its logarithm's spread is known."""
        return lambda u: np.exp(sd * special.ndtri(u) + (4.75 - sd * sd) / 2)

    factors = {
        "effect": stats.beta(0.5, 2).ppf,
        "cost": cost(np.sqrt(4.75)),
        "repairs": stats.gamma(0.3, scale=10).ppf,
    }
    plug_in("skewed", factors, benefits, ["", "effect", "repairs"])
    plug_in("skewed, daily", factors | {"cost": cost(2)}, benefits, ["cost"])
    factors["effect"] = lambda u: (0.5 + count(stats.betabinom(5, 0.5, 2).cdf)(u)) / 7.5
    plug_in("skewed, EVSI at size 5", factors, benefits, ["effect"])


def counts() -> None:
    def powers(u: Array) -> Array:
        wards = count(stats.binom(4, 0.5).cdf)(u)
        return np.array([wards, wards**2])

    def visits(u: Array) -> Array:
        n = count(stats.poisson(3).cdf)(u)
        return np.array([n, n > 4.5])

    def benefits(v: dict[str, Array]) -> list[Array]:
        drug = 5 * v["works"] * v["worth"] - v["visits"][0] * v["wards"][0] + v["noise"]
        return [np.zeros(1), drug, v["wards"][1] + 2 * v["visits"][1] - 5.369473511]

    factors = {
        "works": count(stats.bernoulli(0.3).cdf),
        "visits": visits,
        "wards": powers,
        "worth": stats.gamma(4).ppf,
        "noise": stats.norm.ppf,
    }
    plug_in("counts", factors, benefits, ["", "works", "visits", "noise", "wards,worth"])


def oracle(rows: int = 1000, tables: int = 2000) -> None:
    """The error on two-treatments of an estimator that is told the model's formula, that
    the variables are normal, and which are independent. It takes only their means and
    covariances from the table, by maximum likelihood, so no table method should beat it."""
    mean = np.array(
        [
            1000,
            0.1,
            5.2,
            400,
            0.7,
            0.3,
            3,
            0.25,
            -0.1,
            0.5,
            1500,
            0.08,
            6.1,
            0.8,
            0.3,
            3,
            0.2,
            -0.1,
            0.5,
        ]
    )
    sd = np.array(
        [
            1,
            0.02,
            1,
            200,
            0.1,
            0.1,
            0.5,
            0.1,
            0.02,
            0.2,
            1,
            0.02,
            1,
            0.1,
            0.05,
            1,
            0.05,
            0.02,
            0.2,
        ]
    )
    linked, source = [4, 13, 6, 15], np.random.default_rng(1)
    factor, scores = (
        np.linalg.cholesky(0.6 + 0.4 * np.eye(4)),
        special.ndtri(uniforms(2, 12, 0)),
    )
    errors: dict[int, list[float]] = {1: [], 2: []}
    for _ in range(tables):
        z = source.standard_normal((19, rows))
        z[linked] = factor @ z[linked]
        sample = mean[:, None] + sd[:, None] * z
        x, root = sample.mean(axis=1), np.linalg.cholesky(np.cov(sample[linked]))
        rest = 1e4 * (x[16] * x[17] * x[18] - x[7] * x[8] * x[9]) + x[0] - x[10] + x[3] * (x[1] * x[2] - x[11] * x[12])
        for known, truth in ((1, 22.460), (2, 247.912)):
            given = x[linked, None] + root[:, :known] @ scores[:known]
            left = root[:, known:] @ root[:, known:].T
            gain = rest + 1e4 * (x[14] * (given[1] * given[3] + left[1, 3]) - x[5] * (given[0] * given[2] + left[0, 2]))
            errors[known].append(gain.clip(0).mean() - max(0, gain.mean()) - truth)
    for known, name in ((2, "x5, x14"), (1, "x5")):
        print(f"two-treatments, {rows} rows, the oracle's rmse for {name}: {np.sqrt(np.mean(np.square(errors[known]))):.1f}")


if __name__ == "__main__":
    screening()
    flood_wall()
    shapes()
    rare()
    doses()
    skewed()
    counts()
    oracle()
