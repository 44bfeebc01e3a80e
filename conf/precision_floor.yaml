# The most positives caught, while a stated share of the flagged rows is right.
# If no trial can show that, nothing is registered and the run names the floor that it can reach.
objective:
  kind: precision_floor
  floor: 0.8
  # How sure to be that the floor holds on new rows. More confidence costs recall.
  confidence: 0.95
