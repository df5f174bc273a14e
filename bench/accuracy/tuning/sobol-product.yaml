# Twelve kinks in twelve inputs, and a product of them.
variables:
  x1: uniform(0, 1)
  x2: uniform(0, 1)
  x3: uniform(0, 1)
  x4: uniform(0, 1)
  x5: uniform(0, 1)
  x6: uniform(0, 1)
  x7: uniform(0, 1)
  x8: uniform(0, 1)
  x9: uniform(0, 1)
  x10: uniform(0, 1)
  x11: uniform(0, 1)
  x12: uniform(0, 1)
outer: [x1, x2, x3, x4, x5, x6]
outputs:
  g: 1 * (abs(4*x1 - 2) + 2)/3 * (abs(4*x2 - 2) + 2)/3 * (abs(4*x3 - 2) + 2)/3 * (abs(4*x4 - 2) + 2)/3 * (abs(4*x5 - 2) + 2)/3 * (abs(4*x6 - 2) + 2)/3 * (abs(4*x7 - 2) + 2)/3 * (abs(4*x8 - 2) + 2)/3 * (abs(4*x9 - 2) + 2)/3 * (abs(4*x10 - 2) + 2)/3 * (abs(4*x11 - 2) + 2)/3 * (abs(4*x12 - 2) + 2)/3
f: g^2
