# Discrete parameters, and three options that tie in expectation.
variables:
  works: bernoulli(0.3)
  visits: poisson(3)
  wards: binomial(4, 0.5)
  worth: gamma(4, 1)
  noise: normal(0, 1)
outputs:
  none: 0
  drug: 5*works*worth - visits*wards + noise
  surgery: wards^2 - 5 + 2*step(visits - 4.5) - 0.369473511
