# A simulator whose own noise swamps its signal, under a threshold.
variables:
  t: normal(0, 1)
  x: normal(0, 1)
  u: uniform(0, 1)
outer: [t]
outputs:
  g: t + 0.3*sin(2*t) + x + 2*sin(2*pi*1000003*u)
f: step(g - 1.2)
