# How much stock to order before demand is known. The order is chosen; demand is
# drawn for each evaluation. The best mean profit is 261.37, at an order of 105.07.
constants: {price: 5, cost: 2}
variables:
  order: uniform(0, 200)
  demand: normal(100, 20)
outputs:
  profit: price*min(order, demand) - cost*order
