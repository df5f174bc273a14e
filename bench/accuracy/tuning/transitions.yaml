# Three options over Dirichlet transition probabilities.
variables:
  "well, ill, dead": dirichlet(14, 4, 2)
  cost: gamma(9, 0.01)
outer: [well]
outputs:
  a: 3000*well + 1000*ill
  b: 4200*well + 1500*ill - cost
  c: 2000*well + 4000*ill*ill + 650
f: max(a, b, c)
