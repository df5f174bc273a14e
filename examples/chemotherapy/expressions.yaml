# The chemotherapy model of Heath, Kunst and Jackson (2024) with no simulator. Its
# Markov chain is triangular, so the sums over weeks 0 to 52 are geometric series.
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
  admit: 1 - (1 - ph)^(1/52)
  survive: (1 - pd)^(1/52)
  # The chance of staying a week longer at home, in hospital and recovered.
  kh: (1 - admit)*(1 - lh)
  ks: survive*(1 - ls)
  kr: exp(-r/52)
  # After t weeks, home = kh^t, hospital = ws*(ks^t - kh^t) and
  # recovered = wh*(kr^t - kh^t) + wr*(kr^t - ks^t).
  ws: admit/(ks - kh)
  wr: survive*ls*ws/(kr - ks)
  wh: ((1 - admit)*lh - survive*ls*ws)/(kr - kh)
  sumh: (1 - kh^53)/(1 - kh)
  sums: (1 - ks^53)/(1 - ks)
  sumr: expm1(-53*r/52)/expm1(-r/52)
  hospital: ws*(sums - sumh)
  recovered: wh*(sumr - sumh) + wr*(sumr - sums)
  dead: 1 - kh^52 - ws*(ks^52 - kh^52) - wh*(kr^52 - kh^52) - wr*(kr^52 - ks^52)
  # The first year of a patient with side effects, and the later life of a survivor.
  yearQalys: (uh*sumh + us*hospital + ur*recovered)/52
  yearCost: (ch*sumh + cs*hospital + cd*dead)/52
  laterQalys: -uh*exp(-2*r)*expm1(-38*r)/r
  laterCost: -cd*expm1(-38*r)
outputs:
  c1: price1 + p1*yearCost + (1 - p1*dead)*laterCost
  e1: p1*yearQalys + (1 - p1)*ur*53/52 + (1 - p1*dead)*laterQalys
  c2: price2 + p2*yearCost + (1 - p2*dead)*laterCost
  e2: p2*yearQalys + (1 - p2)*ur*53/52 + (1 - p2*dead)*laterQalys
# The gain over standard care at £20,000 a QALY if L were known: 361.310, which
# is the EVPPI of L (328.338) plus the gain expected today (32.972).
f: max(0, 20000*(e2 - e1) - (c2 - c1))
options:
  standard: {cost: c1, effect: e1}
  novel: {cost: c2, effect: e2}
study:
  events1: binomial(size, p1)
  events2: binomial(size, p2)
