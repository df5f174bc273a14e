# Very skewed, correlated costs, and two options that are the same.
variables:
  daily: lognormal(0, 1.5)
  days: lognormal(0, 1)
  effect: beta(0.5, 2)
  repairs: gamma(0.3, 0.1)
correlation:
  - [daily, days, 0.5]
outputs:
  wait: 0
  brand: 80*effect - daily*days - repairs
  generic: 80*effect - daily*days - repairs
study:
  cured: binomial(size, effect)
