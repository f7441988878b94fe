"""Worker processes that share a job with the process that started them."""

import gc
import importlib
import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from queue import LifoQueue
from typing import Any, TypeVar

import loky

from gazecoref.errors import held_warnings, warn

Result = TypeVar("Result")
Outcome = Future[tuple[Result, list[str]]]  # A result, and the warnings on the way.

# A worker ends after this long without a task, and so also if its parent was killed.
_IDLE_SECONDS = 60
_AHEAD = 3  # Tasks that are kept ready for each worker, while this process is busy with its own.
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # It would take a parser or a long file for a leak.
}


class Workers:
    """Each worker is a thread that hands tasks to a process, which starts at its first task.

    A task that no thread has begun can be taken back, so this process never waits idly for one.
    """

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count)
        self._processes = [
            loky.ProcessPoolExecutor(
                1, timeout=_IDLE_SECONDS, env=_ENVIRONMENT, initializer=_set_up
            )
            for _ in range(count)
        ]
        self._idle: LifoQueue[Any] = LifoQueue()
        for process in self._processes:
            self._idle.put(process)

    def load(self, module: str) -> None:
        """Have one process import a module now, which takes as long as reading a few files."""
        self._send(partial(_import, module))

    def results(self, works: Sequence[Callable[[], Result]]) -> Iterator[Result]:
        """Yield each work's result in order, after its warnings. The last is never sent away."""
        waiting = deque(enumerate(works))
        begun: dict[int, Outcome[Result]] = {}
        sent: list[int] = []
        try:
            for place in range(len(works)):
                while not (place in begun and begun[place].done()):
                    sent = [other for other in sent if other >= place and not begun[other].done()]
                    while len(waiting) > 1 and len(sent) < _AHEAD * len(self._processes):
                        other, work = waiting.popleft()
                        begun[other] = self._send(work)
                        sent.append(other)
                    if waiting:
                        other, work = waiting.popleft()
                        begun[other] = _done_here(work)
                    elif sent and begun[sent[-1]].cancel():
                        begun[sent[-1]] = _done_here(works[sent[-1]])
                    else:
                        break
                result, messages = begun.pop(place).result()
                for message in messages:
                    warn(message)
                yield result
        finally:
            # What they write must be there before the caller clears up after an error.
            wait([outcome for outcome in begun.values() if not outcome.cancel()])

    def close(self) -> None:
        """End the processes at once: Python's orderly exit would take them a fifth of a second."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.shutdown(kill_workers=True)

    def _send(self, work: Callable[[], Result]) -> Outcome[Result]:
        # Packed at once: in another thread, the work's arguments could change meanwhile.
        return self._threads.submit(self._in_process, pickle.dumps(work, protocol=5))

    def _in_process(self, packed: bytes) -> Any:
        process = self._idle.get()
        try:
            return process.submit(_unpacked, packed).result()
        finally:
            self._idle.put(process)


def _set_up() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the first process to answer.
    gc.set_threshold(100_000)  # As the command line does.


def _done_here(work: Callable[[], Result]) -> Outcome[Result]:
    """Like a worker's, an error waits for its turn."""
    outcome: Outcome[Result] = Future()
    try:
        outcome.set_result(_with_warnings(work))
    except Exception as error:
        outcome.set_exception(error)
    return outcome


def _unpacked(packed: bytes) -> Any:
    return _with_warnings(pickle.loads(packed))


def _with_warnings(work: Callable[[], Result]) -> tuple[Result, list[str]]:
    with held_warnings() as messages:
        return work(), messages


def _import(module: str) -> None:
    importlib.import_module(module)
    gc.freeze()  # loky collects garbage every second, and would search the libraries each time.
