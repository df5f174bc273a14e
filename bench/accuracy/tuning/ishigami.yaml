# A Sobol' index of Ishigami's function.
variables:
  x1: uniform(-pi, pi)
  x2: uniform(-pi, pi)
  x3: uniform(-pi, pi)
outer: [x1, x3]
outputs:
  g: sin(x1) + 7*sin(x2)^2 + 0.1*x3^4*sin(x1)
f: g^2
