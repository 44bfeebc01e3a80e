# The best balance of precision and recall.
objective:
  kind: fbeta
  # How many times recall matters as much as precision: 0.5 favours precision, 2 favours recall.
  beta: 0.5
