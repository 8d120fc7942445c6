"""Run a command that dies with the process that started it: `python tether.py PARENT_PID COMMAND...`.

Only Linux can promise that. This file is run as a script, with nothing but the standard library, to start quickly.
"""

import os
import sys

PR_SET_PDEATHSIG = 1
SIGKILL = 9


def tethered(command: list[str]) -> list[str]:
    """Wrap a command. It is killed when the calling *thread* ends, so start it from one that waits for it."""
    if sys.platform != "linux":
        return command
    return [sys.executable, "-I", "-S", __file__, str(os.getpid()), *command]


if __name__ == "__main__":
    import ctypes

    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, SIGKILL)
    if os.getppid() == int(sys.argv[1]):  # Otherwise the parent has died already.
        os.execvp(sys.argv[2], sys.argv[2:])
