"""Ties a child's life to ours, for when it is too stuck to notice that its stdin closed."""

import ctypes
import os
import signal
import sys
from contextlib import suppress
from functools import cache
from typing import Any

if sys.platform == "win32":
    import subprocess
    from ctypes import wintypes

    NO_WINDOW = subprocess.CREATE_NO_WINDOW
    _PROCESS_SET_QUOTA_AND_TERMINATE = 0x0101
    _EXTENDED_LIMIT_INFORMATION = 9
    _KILL_ON_JOB_CLOSE = 0x2000

    @cache
    def _job() -> wintypes.HANDLE:
        """Never closed: Windows closes it when we die, and that ends every member."""
        kernel = ctypes.windll.kernel32
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64 bits; LimitFlags is its fifth word.
        limits = (wintypes.DWORD * 36)()
        limits[4] = _KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(
            job, _EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits)
        )
        return job

    def spawn_options() -> dict[str, Any]:
        return {"creationflags": NO_WINDOW}

    def adopt(pid: int) -> None:
        kernel = ctypes.windll.kernel32
        process = wintypes.HANDLE(kernel.OpenProcess(_PROCESS_SET_QUOTA_AND_TERMINATE, False, pid))
        kernel.AssignProcessToJobObject(_job(), process)
        kernel.CloseHandle(process)

    def kill_family(pid: int) -> None:
        import psutil

        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            for process in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()

else:
    NO_WINDOW = 0
    _PR_SET_PDEATHSIG = 1

    @cache
    def spawn_options() -> dict[str, Any]:
        """Linux kills the child when the spawning thread ends, so spawn on the event loop."""
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None

        def before_exec() -> None:
            # A group of its own, but not a session: POSIX then sends a stopped child SIGHUP and
            # SIGCONT when our death orphans the group.
            os.setpgid(0, 0)
            if prctl:
                prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))

        return {"preexec_fn": before_exec}

    def adopt(pid: int) -> None:
        """Only Windows has anything to do after the spawn."""

    def kill_family(pid: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
