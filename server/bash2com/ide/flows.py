"""Gives each thread the flow of the script that it works on."""

import threading

from bash2com.flow.project import Flow
from bash2com.ide.sourced import read_sourced
from bash2com.shell.script import Script

_latest = threading.local()


def flow_of(script: Script) -> Flow:
    """The flow of a script, kept for as long as the script and its sourced files are unchanged."""
    flow: Flow | None = getattr(_latest, "flow", None)
    if flow is None or flow.root.script is not script or not flow.is_current():
        flow = _latest.flow = Flow(script, read_sourced)
    return flow


def forget_unfinished() -> None:
    """For when this thread's work has been stopped, which leaves answers half made."""
    flow: Flow | None = getattr(_latest, "flow", None)
    if flow:
        flow.forget()
