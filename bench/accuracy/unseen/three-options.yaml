# The first term of an EVPPI among three options with skewed inputs.
variables:
  p: beta(8, 12)
  q: beta(3, 4)
  cost: gamma(4, 0.01)
  gain: lognormal(0, 0.3)
outer: [p]
outputs:
  none: 250000 + 100*q
  drug: 250000 + 1100*p*gain - cost
  surgery: 249900 + 900*p^2 + 50*q*gain - cost/10
f: max(none, drug, surgery)
