# A threshold on a loss driven by Student's t.
variables:
  market: student(3, 0, 1)
  own: student(4, 0, 1)
  z: normal(0, 1)
outer: [market]
outputs:
  loss: 0.8*market + own + 0.3*z^2
f: step(loss - 3)
