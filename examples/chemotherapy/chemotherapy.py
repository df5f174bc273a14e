"""The chemotherapy model as a simulator for simulator.yaml: CSV in, CSV out."""

import csv
import math
import sys

WEEKS = 52


def follow_patient(x: dict[str, float]) -> tuple[float, float, float]:
    """Return the first year's cost, QALYs and risk of death, given side effects."""
    admit = 1 - (1 - x["ph"]) ** (1 / WEEKS)
    survive_hospital = (1 - x["pd"]) ** (1 / WEEKS)
    survive_recovered = math.exp(-x["r"] / WEEKS)
    home, hospital, recovered = 1.0, 0.0, 0.0
    cost, qalys = x["ch"], x["uh"]
    for _ in range(WEEKS):
        at_home, in_hospital = home * (1 - admit), hospital * survive_hospital
        recovered *= survive_recovered
        recovered += at_home * x["lh"] + in_hospital * x["ls"]
        hospital = in_hospital * (1 - x["ls"]) + home * admit
        home = at_home * (1 - x["lh"])
        cost += x["ch"] * home + x["cs"] * hospital
        qalys += x["uh"] * home + x["us"] * hospital + x["ur"] * recovered
    dead = 1 - home - hospital - recovered
    return (cost + x["cd"] * dead) / WEEKS, qalys / WEEKS, dead


def outcomes(x: dict[str, float]) -> list[float]:
    """Return the cost and effect of standard care, then of the novel drug."""
    cost, qalys, dead = follow_patient(x)
    later_deaths = -math.expm1(-38 * x["r"])
    later_cost = x["cd"] * later_deaths
    later_qalys = x["uh"] * math.exp(-2 * x["r"]) * later_deaths / x["r"]
    well_qalys = x["ur"] * (WEEKS + 1) / WEEKS
    values = []
    for price, risk in (x["price1"], x["p1"]), (x["price2"], x["p2"]):
        alive = 1 - risk * dead
        values.append(price + risk * cost + alive * later_cost)
        values.append(risk * qalys + (1 - risk) * well_qalys + alive * later_qalys)
    return values


if __name__ == "__main__":
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["c1", "e1", "c2", "e2"])
    for row in csv.DictReader(sys.stdin):
        writer.writerow(outcomes({name: float(cell) for name, cell in row.items()}))
