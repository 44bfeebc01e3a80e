"""From a table to typed, labelled, checked and split rows."""
