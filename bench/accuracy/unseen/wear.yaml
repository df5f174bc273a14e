# Wear past a limit: a power law in three skewed inputs.
variables:
  load: lognormal(0, 0.2)
  hours: weibull(3, 1)
  hardness: gamma(25, 25)
outer: [load]
outputs:
  wear: load^3*hours^1.3/hardness^2
f: step(wear - 3)
