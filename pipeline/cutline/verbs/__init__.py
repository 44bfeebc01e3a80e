"""One file for each verb, read top to bottom like its page in the docs."""
