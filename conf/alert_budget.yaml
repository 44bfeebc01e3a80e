# The most positives caught, while flagging at most a share of the rows on average.
objective:
  kind: alert_budget
  # 200 calls a day out of 4,000 customers.
  rate: 0.05
