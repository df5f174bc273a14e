# Branin's function has three minima, of 0.397887.
variables:
  a: uniform(-5, 10)
  b: uniform(0, 15)
outputs:
  y: (b - 5.1*(a/(2*pi))^2 + 5*a/pi - 6)^2 + 10*(1 - 1/(8*pi))*cos(a) + 10
