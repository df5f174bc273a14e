# The peak of a logistic outbreak, against a capacity.
variables:
  r: lognormal(0, 0.25)
  z: normal(0, 1)
  people: gamma(30, 0.03)
outer: [r]
outputs:
  ill: people/(1 + 50*exp(-3*r - 0.5*z))
f: max(ill - 350, 0)
