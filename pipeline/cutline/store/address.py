"""Where the store is, and whether it answers. This is known before MLflow's slow import."""

import os
from urllib.parse import quote, urlencode

from cutline.errors import InputError, redact

TRACKING, REGISTRY = "MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"
# A wrong address takes no connection. A server that has taken one may be slow, and gets longer.
CONNECT_SECONDS, ANSWER_SECONDS = 4, 30
LOCAL_UI_PORT = 5000
MODE = "workflowType=machine_learning"  # the UI would open in its GenAI mode


def is_server(uri: str) -> bool:
    return uri.lower().startswith(("http://", "https://"))


def probe(uri: str, variable: str = TRACKING) -> None:
    """MLflow would retry a wrong address for minutes."""
    scheme = uri.partition("://")[0].partition("+")[0]
    default = "mlflow.db in this folder" if variable == TRACKING else "the tracking store's registry"
    fix = f"Mend {variable}, or unset it to use {default}."
    if is_server(uri):
        import requests

        verify = os.environ.get("MLFLOW_TRACKING_INSECURE_TLS", "").lower() not in ("true", "1")
        try:
            status = requests.get(
                uri.rstrip("/") + "/api/2.0/mlflow/experiments/get?experiment_id=0",
                timeout=(CONNECT_SECONDS, float(os.environ.get("MLFLOW_HTTP_REQUEST_TIMEOUT", ANSWER_SECONDS))),
                verify=verify and os.environ.get("MLFLOW_TRACKING_SERVER_CERT_PATH", True),
                cert=os.environ.get("MLFLOW_TRACKING_CLIENT_CERT_PATH"),
            ).status_code
        except requests.ReadTimeout:
            raise InputError(
                f"The server at {redact(uri)} takes the connection, but does not answer in time. If it is only slow, "
                f"set MLFLOW_HTTP_REQUEST_TIMEOUT to more seconds. {fix}"
            ) from None
        except (requests.RequestException, ValueError) as error:
            raise InputError(f"No MLflow server answers at {redact(uri)} ({type(error).__name__}). {fix}") from None
        if status >= 500:
            raise InputError(f"The server at {redact(uri)} answers with the error {status}. {fix}")
    elif scheme in ("postgresql", "mysql", "mssql"):
        import sqlalchemy

        try:
            timeout = {"timeout" if scheme == "mssql" else "connect_timeout": CONNECT_SECONDS}
            sqlalchemy.create_engine(uri, connect_args=timeout, poolclass=sqlalchemy.NullPool).connect().close()
        except ImportError as error:
            raise InputError(f"{redact(uri)} needs the database driver {error.name}. Install it.") from None
        except (sqlalchemy.exc.SQLAlchemyError, ValueError):
            raise InputError(f"Cannot log in to a database at {redact(uri)}. {fix}") from None


def ui_address(uri: str) -> str:
    return redact(uri).rstrip("/") if is_server(uri) else f"http://127.0.0.1:{LOCAL_UI_PORT}"


def run_page(experiment_id: str, run_id: str, tab: str = "") -> str:
    return f"/#/experiments/{experiment_id}/runs/{run_id}{tab}?{MODE}"


def report_page(experiment_id: str, run_id: str) -> str:
    return run_page(experiment_id, run_id, "/artifacts/report.html")


def version_page(name: str, number: int) -> str:
    return f"/#/models/{quote(name)}/versions/{number}?{MODE}"


def trials_page(experiment_id: str, run_id: str, ranked_by: str | None) -> str:
    """A flat list of a run's trials. A ranking leaves out the pruned ones, whose figures are from one fold."""
    query = {"searchFilter": f"tags.mlflow.parentRunId = '{run_id}'"}
    if ranked_by:
        query["searchFilter"] += " and tags.state = 'complete'"
        query |= {"orderByKey": f"metrics.`{ranked_by}`", "orderByAsc": "false"}
    return f"/#/experiments/{experiment_id}/runs?{MODE}&{urlencode(query, quote_via=quote)}"
