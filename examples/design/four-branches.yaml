# A series system with four ways to fail. The probability that excess > 0 is 4.4573e-3.
variables:
  a: normal(0, 1)
  b: normal(0, 1)
let:
  u: (a + b)/sqrt(2)
  v: (a - b)/sqrt(2)
outputs:
  excess: max(abs(u) - 3 - 0.2*v^2, sqrt(2)*(abs(v) - 3))
