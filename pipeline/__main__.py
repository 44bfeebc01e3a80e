"""What MLproject runs. Python puts this folder on the path, so Cutline need not be installed."""

from cutline.cli import main

main(as_project=True)
