# A noisy simulator with three outer inputs.
variables:
  t1: normal(0, 1)
  t2: normal(0, 1)
  t3: normal(0, 1)
  u: uniform(0, 1)
outer: [t1, t2, t3]
outputs:
  g: exp((t1 + t2 - t3)/4)*(1 + 1.5*sin(2*pi*999983*u))
f: max(g - 1, 0)
