# Three loans with a common factor: three jumps, none along an axis.
variables:
  z: normal(0, 1)
  e1: normal(0, 1)
  e2: normal(0, 1)
  e3: normal(0, 1)
outer: [z]
outputs:
  loss: step(0.6*z + 0.8*e1 - 1) + 2*step(0.6*z + 0.8*e2 - 1.5) + 3*step(0.6*z + 0.8*e3 - 0.5)
f: loss^2
