# Responses that polynomials fit badly: a wave, a jump, a saturating heavy tail and a ring.
variables:
  wave: uniform(0, 1)
  jump: normal(0, 1)
  tail: lognormal(0, 2)
  east: normal(0, 1)
  north: normal(0, 1)
  rest: student(4, 0, 1)
outputs:
  gain: sin(6*pi*wave) + 2*step(jump - 1) + 3*tail/(1 + tail) + 3*exp(-(east^2 + north^2)) + rest - 3
