# The load on a mast over its strength.
variables:
  wind: weibull(2, 12)
  drag: normal(1.2, 0.1)
  strength: lognormal(7.3, 0.12)
outputs:
  usage: drag*wind^2/strength
