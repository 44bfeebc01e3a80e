"""Starting the MLflow UI lightly, on the store that the verbs use."""

import os
import socket
import sys
from dataclasses import dataclass

from cutline.errors import InputError
from cutline.store.address import LOCAL_UI_PORT, MODE, is_server, ui_address
from cutline.store.connection import connect


@dataclass(frozen=True)
class Server:
    """`command` is empty when the store is a server, which has the UI already."""

    address: str
    command: list[str]
    environment: dict[str, str]


def ui(port: str = str(LOCAL_UI_PORT)) -> Server:
    if not port.isdecimal() or not 0 < int(port) < 65536:
        raise InputError(f"port is {port!r}. Give a number from 1 to 65535.")
    with connect() as store:
        if is_server(store.uri):
            return Server(ui_address(store.uri), [], {})
        _ = store.client  # the UI would create a store that is missing, and not follow one that has moved
    try:
        socket.create_server(("127.0.0.1", int(port))).close()
    except OSError:
        raise InputError(
            f"Port {port} is taken, perhaps by a UI that runs already. Choose another with --port."
        ) from None
    command = [sys.executable, "-m", "mlflow", "ui", "--host", "127.0.0.1", "--port", port, "--workers", "1"]
    # The address may hold a password, which a command line would show to every user of the machine.
    environment = {"MLFLOW_BACKEND_STORE_URI": store.uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    environment |= {"PYTHONWARNINGS": "ignore"}
    address = f"http://127.0.0.1:{port}/#/experiments?{MODE}"
    return Server(address, [*command, "--uvicorn-opts", "--log-level warning"], {**os.environ, **environment})
