# The square of a mean within a window: a ratio whose divisor nears zero in the tails.
variables:
  y: normal(0, 1.1)
  x: normal(0, 1)
outer: [y]
let:
  weight: max(1 - ((y - x)/1.5)^2, 0)^2
outputs:
  top: x*weight
  bottom: weight
f: (top/bottom)^2
