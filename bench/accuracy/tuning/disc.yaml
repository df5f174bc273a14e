# The chance of landing in a disc: a curved jump.
variables:
  radius: uniform(0.5, 2)
  a: normal(0, 1)
  b: normal(0, 1)
outer: [radius]
outputs:
  inside: step(radius^2 - a^2 - b^2)
f: log(inside + 0.1)
