# Twelve doses, whose net benefits are close.
variables:
  top: normal(10, 2)
  half: lognormal(1, 0.6)
  toxicity: gamma(4, 100)
  price: uniform(0.05, 0.35)
outputs:
  dose1: top*1/(half + 1) - toxicity*1 - price*1
  dose2: top*2/(half + 2) - toxicity*4 - price*2
  dose3: top*3/(half + 3) - toxicity*9 - price*3
  dose4: top*4/(half + 4) - toxicity*16 - price*4
  dose5: top*5/(half + 5) - toxicity*25 - price*5
  dose6: top*6/(half + 6) - toxicity*36 - price*6
  dose7: top*7/(half + 7) - toxicity*49 - price*7
  dose8: top*8/(half + 8) - toxicity*64 - price*8
  dose9: top*9/(half + 9) - toxicity*81 - price*9
  dose10: top*10/(half + 10) - toxicity*100 - price*10
  dose11: top*11/(half + 11) - toxicity*121 - price*11
  dose12: top*12/(half + 12) - toxicity*144 - price*12
study:
  events: poisson(size*toxicity)
  response: normal(top, 10/sqrt(size))
