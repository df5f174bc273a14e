# A day at a one-doctor clinic, simulated in R:
#   nestquad run clinic.yaml --simulator 'Rscript clinic.R' --budget 4096 --jobs 2
constants:
  patients: 40
variables:
  arrivals: lognormal(log(4), 0.2)   # patients an hour
  minutes: gamma(100, 10)            # the mean length of a consultation
outer: [arrivals]
outputs: [wait]
f: max(0, wait - 15)                 # by how many minutes the mean wait misses its target
