# The most money saved. Each outcome costs a number, or the value of a column in that row.
# A gain is a negative cost, and an outcome that is left out costs nothing.
objective:
  kind: cost
  tp: 5     # a positive is flagged: the price of looking into it
  fp: 5     # a negative is flagged: the same price, for nothing
  fn: 100   # a positive is missed; `fn: amount` takes it from the column `amount`
  tn: 0     # a negative is left alone

# A cost column is not a feature. If it is known at the time of the decision, say so:
# keep: [amount]
