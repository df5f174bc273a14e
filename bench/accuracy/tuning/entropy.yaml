# The entropy of a logistic prediction.
variables:
  dose: normal(0, 1.5)
  slope: normal(2, 0.7)
  level: normal(0, 1)
outer: [dose]
outputs:
  p: 1/(1 + exp(-level - slope*dose))
f: -p*log(p) - (1 - p)*log(1 - p)
