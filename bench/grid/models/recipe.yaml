# A loss over four settings, with several local minima.
variables:
  a: uniform(0, 4)
  b: uniform(-1, 2)
  c: uniform(10, 30)
  d: uniform(0, 1)
outputs:
  loss: sin(2*a)*cos(3*b) + (a - b - 1)^2/4 + (log(c/17))^2 + exp(-3*d) + d*sin(c/5)
