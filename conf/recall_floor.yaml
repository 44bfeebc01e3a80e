# The fewest false alarms, while a stated share of the positives is caught.
objective:
  kind: recall_floor
  floor: 0.8
  # How sure to be that the floor holds on new rows. More confidence costs precision.
  confidence: 0.95
