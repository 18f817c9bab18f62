"""Starting a process apart from our terminal, and ending it with all that it started."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

# For `Popen`: neither Ctrl-C nor a closed terminal reaches the process.
APART: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":  # it ignores that option
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}


def kill_group(leader: "subprocess.Popen[bytes]") -> None:
    """`leader` was started `APART`."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader.pid, signal.SIGKILL)
    elif leader.poll() is None:
        kill_with_children(leader.pid)


def kill_with_children(pid: int) -> None:
    import psutil  # slow to load, and only a failure needs it

    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (*parent.children(recursive=True), parent):
            with suppress(psutil.Error):
                process.kill()
