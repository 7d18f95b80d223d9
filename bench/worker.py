"""An engine in a process of its own, which is frozen outside its turn.

Every engine's threads spin for a while after a run, some for tens of milliseconds. Stopping the
whole process is what keeps them off the cores while another engine is timed.
"""

import ctypes
import multiprocessing
import os
import signal
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from bench.cases import Case
from bench.engines import ENGINES, Loaded, Setup

PR_SET_PDEATHSIG = 1


class EngineError(Exception):
    pass


def status_bytes(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


class Service:
    """What a worker does, in its own process."""

    def __init__(self, engine: str, setup: Setup) -> None:
        self.engine = ENGINES[engine](setup)
        self.loaded: Loaded | None = None

    def version(self) -> str:
        return self.engine.version

    def load(self, case: Case, threads: int) -> dict[str, Any]:
        """Loads and runs once. The time and the memory mean most in a fresh process."""
        self.loaded = None
        inputs = case.arrays("input")
        Path("/proc/self/clear_refs").write_text("5")  # Resets VmHWM.
        idle, start = status_bytes("VmRSS"), time.perf_counter()
        self.loaded = self.engine.load(case.model, inputs, threads)
        self.loaded.run()
        return {
            "cold_seconds": time.perf_counter() - start,
            "memory_bytes": status_bytes("VmHWM") - idle,
            "fault": case.fault_in(self.loaded.outputs()),
        }

    def time(self, seconds: float) -> list[float]:
        """The first run wakes the threads and fills the caches, and is left out."""
        assert self.loaded
        run, clock, times = self.loaded.run, time.perf_counter, list[float]()
        run()
        end = clock() + seconds
        while (start := clock()) < end or not times:
            run()
            times.append(clock() - start)
        return times


def serve(connection: Connection, engine: str, setup: Setup, log: Path) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # A frozen process sees no EOF.
    with log.open("a") as file:
        os.dup2(file.fileno(), 2)
    service = Service(engine, setup)
    connection.send(None)
    while True:
        method, arguments = connection.recv()
        try:
            connection.send(getattr(service, method)(*arguments))
        except Exception as error:
            connection.send(EngineError(" ".join(str(error).split())[-300:]))


class Worker:
    """Starts its process at the first call, and again after a crash."""

    def __init__(self, engine: str, setup: Setup, log: Path) -> None:
        self.engine, self.setup, self.log = engine, setup, log
        self.pid = 0

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(
            target=serve, args=(theirs, self.engine, self.setup, self.log)
        )
        self.process.start()
        self.pid = self.process.pid or 0
        theirs.close()
        self.connection.recv()

    def call(self, method: str, *arguments: object) -> Any:
        try:
            if not self.pid:
                self.start()
            os.kill(self.pid, signal.SIGCONT)
            self.connection.send((method, arguments))
            answer = self.connection.recv()
        except (EOFError, ConnectionError):
            self.close()
            raise EngineError(f"it crashed; see {self.log}") from None
        os.kill(self.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if isinstance(answer, EngineError):
            raise answer
        return answer

    def close(self) -> None:
        if self.pid:
            self.process.kill()
            self.process.join()
        self.pid = 0
