"""`defect-lab ui`."""

import os
import sys
import webbrowser

from defect_lab.cli.output import show
from defect_lab.runs.mirror_control import chosen_server, update_mirror
from defect_lab.runs.tracking_server import serving
from defect_lab.studies.composition import Composer
from defect_lab.studies.display import say
from defect_lab.text import redact


def run(composer: Composer) -> None:
    update_mirror(composer.workspace, say)
    server = chosen_server()
    if server and server.startswith("http"):
        show(
            composer, {"url": redact(server)}, f"MLFLOW_TRACKING_URI is set: open {redact(server)}"
        )
        return
    with serving(composer.workspace, composer.config.port) as (url, process):
        show(composer, {"url": url}, f"MLflow is at {url}. Ctrl-C stops it.")
        sys.stdout.flush()
        # Without a screen, `webbrowser` would start a text browser in this terminal.
        if sys.stdout.isatty() and (sys.platform == "darwin" or "DISPLAY" in os.environ):
            webbrowser.open(url)
        process.wait()
