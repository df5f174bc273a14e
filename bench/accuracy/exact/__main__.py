"""Write each problem's exact value to the reference.json beside it: python3 bench/accuracy/exact

Each inner expectation has a closed form or nearly so, which leaves at most three
integrals to adaptive quadrature.
"""

import json
import pathlib

import likelihoods
import tuning
import unseen

for module in (tuning, likelihoods, unseen):
    path = pathlib.Path(__file__).parent.parent / module.__name__ / "reference.json"
    table = json.loads(path.read_text())
    for name, value in module.values().items():
        table.setdefault(name, {}).update(exact=value, exact_within=float(f"{1e-11 * abs(value):.0e}"))
    path.write_text(json.dumps(table, indent=1) + "\n")
