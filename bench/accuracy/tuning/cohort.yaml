# A cohort model over ten years, with an uncertain relative risk.
variables:
  risk: lognormal(-0.3, 0.25)
  p: beta(12, 88)
  utility: beta(30, 10)
  cost: gamma(16, 0.002)
outer: [risk]
outputs:
  usual: 20000*utility*(1 - exp(-10*p))/p
  treated: 20000*utility*(1 - exp(-10*p*risk))/(p*risk) - cost
f: max(usual, treated)
