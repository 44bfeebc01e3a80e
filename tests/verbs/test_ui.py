"""What `cutline ui` refuses before it starts a server. The pages themselves are tested in a browser."""

import socket

from tests.kit import CUTLINE, run


def test_a_taken_port_is_named(module_store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run(*CUTLINE, "ui", "--port", port)
    assert done.returncode == 2 and f"Port {port} is taken" in done.stderr
