"""All the prose of summaries and descriptions, the plots, and the report page."""
