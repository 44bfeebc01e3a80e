"""Model families, one trial, the blend and the winner."""
