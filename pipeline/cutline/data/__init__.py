"""From a user's file to typed, labelled and split rows."""
