# Whether to raise a flood wall, in millions. Each output is an option's net benefit.
# The figures are invented.
variables:
  trend: normal(0.3, 0.15)          # rise in the sea's level, in metres
  surge: weibull(2.5, 1.2 + trend)  # the worst level over the wall's life
  exposure: lognormal(3, 0.7)       # what a metre of overtopping costs
  build: triangular(3, 4, 7)
  rotten: bernoulli(0.2)            # whether the foundations need replacing
outputs:
  keep: -exposure*max(0, surge - 1.4)
  raise: -exposure*max(0, surge - 2.2) - build - 4*rotten
study:                              # tide gauges
  level: normal(trend, 0.5/sqrt(size))
