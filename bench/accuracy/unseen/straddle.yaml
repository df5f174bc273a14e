# Variation margin on a straddle with an uncertain volatility.
variables:
  spot: lognormal(log(50), 0.15)
  vol: uniform(0.1, 0.4)
  final: lognormal(log(spot) - vol^2/2, vol)
outer: [spot, vol]
outputs:
  value: abs(final - 50)
f: max(value - 12, 0)
