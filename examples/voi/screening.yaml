# Three ways to screen for a disease, for each person invited. The figures are invented.
constants:
  wtp: 25000                        # pounds a QALY; --wtp overrides it
variables:
  prevalence: beta(12, 388)
  sensitivity: beta(34, 8)          # of the blood test
  specificity: beta(92, 8)
  "early, middle, late": dirichlet(12, 9, 5)   # the stage at which a case is found
  benefit: lognormal(-0.7, 0.45)    # QALYs gained by treating an early case
  treatment: gamma(16, 16/4000)     # its cost
  scan: normal(150, 20)             # the cost of a scan
  harm: gamma(2, 2/0.004)           # QALYs lost to a false alarm
correlation:
  - [sensitivity, specificity, -0.4]
let:
  gain: benefit*(early + 0.4*middle)
  found: prevalence*sensitivity
  alarms: (1 - prevalence)*(1 - specificity)
outputs:
  noCost: 0
  noEffect: 0
  bloodCost: 48 + (found + alarms)*scan + found*treatment
  bloodEffect: found*gain - alarms*harm
  scanCost: 0.6*scan + prevalence*treatment
  scanEffect: prevalence*gain
options:
  none: {cost: noCost, effect: noEffect}
  blood test: {cost: bloodCost, effect: bloodEffect}
  scan: {cost: scanCost, effect: scanEffect}
study:                              # a survey of 10·size people, and a trial in size cases
  cases: poisson(10*size*prevalence)
  detected: binomial(size, sensitivity)
  meanBenefit: normal(benefit, 2/sqrt(size))
