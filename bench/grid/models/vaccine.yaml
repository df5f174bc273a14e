# Whether to vaccinate once, twice or not at all. The figures are invented.
variables:
  attack: beta(8, 72)
  efficacy: beta(18, 9)
  waning: gamma(4, 20)
  harm: lognormal(7, 0.4)
  price: gamma(50, 1)
  uptake: uniform(0.6, 0.9)
outputs:
  none: 0
  once: uptake*(attack*harm*efficacy*(1 - exp(-5*waning))/(5*waning) - price)
  twice: uptake^2*(attack*harm*efficacy^0.6*exp(-waning/2) - 1.7*price)
study:
  protected: binomial(size, efficacy)
