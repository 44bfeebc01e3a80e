"""Files and frames in and out, with no cell changed on the way."""
