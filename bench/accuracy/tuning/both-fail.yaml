# Two redundant parts that must both fail.
variables:
  stress: normal(0, 0.6)
  a: normal(stress, 1)
  b: normal(stress/2, 1)
outer: [stress]
outputs:
  down: step(a - 1)*step(b - 0.5)
f: sqrt(down)
