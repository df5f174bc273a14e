# The chemotherapy model of Heath, Kunst and Jackson (2024), for a simulator:
#   nestquad run simulator.yaml --simulator 'python3 chemotherapy.py' --budget 1024
constants:
  price1: 120    # of standard care, in pounds
  price2: 1975   # of the novel drug
variables:
  p1: beta(53, 60)                     # risk of side effects under standard care
  L: normal(log(0.54), 0.3)            # log odds ratio of side effects, novel against standard
  ph: beta(44, 10)                     # risk of admission within 52 weeks
  pd: beta(9, 36)                      # risk of death in hospital within 52 weeks
  lh: beta(38.5, 144.833333)           # weekly recovery at home
  ls: beta(20.6327219, 667.1246746)    # weekly recovery in hospital
  r: gamma(2.25625, 47.5)              # background deaths a year
  # The costs of home care, of hospital and of a death, from their means and variances.
  ch: lognormal(log(830) - log(1 + 150/830^2)/2, sqrt(log(1 + 150/830^2)))
  cs: lognormal(log(2400) - log(1 + 1880/2400^2)/2, sqrt(log(1 + 1880/2400^2)))
  cd: lognormal(log(1710) - log(1 + 760/1710^2)/2, sqrt(log(1 + 760/1710^2)))
  ur: beta(23.03, 0.47)                # utility when recovered
  uh: beta(6.65, 2.85)                 # utility in home care
  us: beta(1.8, 4.2)                   # utility in hospital
outer: [L]
let:
  p2: 1/(1 + exp(-L)*(1 - p1)/p1)      # risk of side effects under the novel drug
outputs: [c1, e1, c2, e2]
# The gain over standard care at £20,000 a QALY if L were known: 361.310, which
# is the EVPPI of L (328.338) plus the gain expected today (32.972).
f: max(0, 20000*(e2 - e1) - (c2 - c1))
options:
  standard: {cost: c1, effect: e1}
  novel: {cost: c2, effect: e2}
study:
  events1: binomial(size, p1)
  events2: binomial(size, p2)
