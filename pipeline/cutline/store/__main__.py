"""Create the store ahead of `mlflow run`, whose own way of creating one does not survive Ctrl-C."""

import sys

from cutline.errors import CutlineError
from cutline.store.connection import connect

try:
    with connect(create=True) as store:
        _ = store.client
except CutlineError as error:
    sys.exit(f"Error: {error}")
except KeyboardInterrupt:
    sys.exit("Stopped.")
