# A side effect that 1,024 runs meet about twice, and a loss in the far tail of a load.
variables:
  effect: normal(2, 1)
  harm: bernoulli(0.002)
  loss: lognormal(5, 0.5)
  load: normal(0, 1)
  idle: uniform(0, 1)
outputs:
  gain: effect - harm*loss - 2000*max(0, load - 3)
study:
  reading: normal(load, 1/sqrt(size))
