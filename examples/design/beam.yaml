# The deflection of a cantilever under a load at its tip, in metres. It is
# lognormal, and passes 0.03 with probability 8.475e-5.
constants: {length: 2}
variables:
  load: lognormal(log(5000), 0.2)
  modulus: lognormal(log(2e11), 0.05)
  width: lognormal(log(0.06), 0.02)
  depth: lognormal(log(0.1), 0.02)
outputs:
  deflection: 4*load*length^3/(modulus*width*depth^3)
