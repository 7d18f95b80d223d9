"""An engine in a process of its own, which is frozen outside its turn.

Every engine's threads spin for a while after a run, some for tens of milliseconds. Stopping the
whole process is what keeps them off the cores while another engine is timed.
"""

import ctypes
import itertools
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from plait.errors import SettingError
from plait.race.engines import Engine, LiteRT, Loaded, Plait
from plait.race.inputs import Input, variants_of
from plait.signature import Report
from plait.tensor import Array

PR_SET_PDEATHSIG = 1
ROUNDS = 9
TURN_SECONDS = 0.08


class EngineError(Exception):
    pass


class EngineSettingError(EngineError):
    """No other model would fare better."""


class Service:
    """What a worker does, in its own process."""

    loaded: Loaded

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def version(self) -> str:
        return self.engine.version

    def inputs(self, model: Path) -> list[Input]:
        assert isinstance(self.engine, Plait | LiteRT)
        return self.engine.inputs(model)

    def load(self, model: Path, inputs: list[Path], threads: int) -> list[Array]:
        """Returns the outputs of the first run."""
        if hasattr(self, "loaded"):
            del self.loaded  # A board may not have room for two models.
        arrays = [np.load(file) for file in inputs]
        varied = enumerate(map(variants_of, arrays))
        self.variants = {index: itertools.cycle(each) for index, each in varied if each}
        self.loaded = self.engine.load(model, arrays, threads)
        self.loaded.run()
        return self.loaded.outputs()

    def plan(self) -> Report:
        return self.loaded.plan()

    def time(self, seconds: float) -> list[float]:
        """The first run wakes the threads and fills the caches, and is left out.

        Inputs change between runs, or the CPU would learn where their zeros are.
        """
        run, clock, times = self.loaded.run, time.perf_counter, list[float]()
        run()
        end = clock() + seconds
        while clock() < end or not times:
            for index, variants in self.variants.items():
                self.loaded.set_input(index, next(variants))
            start = clock()
            run()
            times.append(clock() - start)
        return times


def serve(
    connection: Connection, make_engine: Callable[[], Engine], kind: type[Service], log: Path
) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # A frozen process sees no EOF.
    with log.open("a") as file:
        for stream in 1, 2:
            os.dup2(file.fileno(), stream)
    service = None
    while True:
        method, arguments = connection.recv()
        try:
            service = service or kind(make_engine())
            connection.send(getattr(service, method)(*arguments))
        except Exception as error:
            failure = EngineSettingError if isinstance(error, SettingError) else EngineError
            connection.send(failure(str(error) or type(error).__name__))


class Worker:
    """Starts its process at the first call, and again after a crash.

    `make_engine` is pickled. What the engine prints goes to `log`.
    """

    def __init__(
        self, make_engine: Callable[[], Engine], log: Path, service: type[Service] = Service
    ) -> None:
        self.make_engine, self.log, self.service = make_engine, log, service
        self.pid = 0

    def start(self) -> None:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Or numpy's own threads start in the worker.
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(
            target=serve, args=(theirs, self.make_engine, self.service, self.log)
        )
        self.process.start()
        self.pid = self.process.pid or 0
        theirs.close()

    def call(self, method: str, *arguments: object) -> Any:
        """Calls that method of the service."""
        try:
            if not self.pid:
                self.start()
            os.kill(self.pid, signal.SIGCONT)
            self.connection.send((method, arguments))
            answer = self.connection.recv()
        except (EOFError, ConnectionError):
            self.close()
            status = self.process.exitcode or 0
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            raise EngineError(f"it crashed: {cause}") from None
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


def take_turns(
    workers: dict[str, Worker], rounds: int, turn_seconds: float
) -> tuple[dict[str, float], dict[str, str]]:
    """Returns the median of each engine's turns' medians, and why any engine dropped out.

    The order rotates, so that drift in the machine hits all alike.
    """
    turns: dict[str, list[float]] = {name: [] for name in workers}
    order, faults = list(workers), dict[str, str]()
    for _ in range(rounds):
        for name in order:
            try:
                turns[name].append(median(workers[name].call("time", turn_seconds)))
            except EngineError as error:
                faults[name] = str(error)
        order = [name for name in order[1:] + order[:1] if name not in faults]
    return {name: median(turns[name]) for name in order}, faults
