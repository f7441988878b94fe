"""Worker processes that share a job with the process that started them."""

import gc
import importlib
import multiprocessing
import os
import pickle
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from multiprocessing import resource_tracker
from queue import LifoQueue
from threading import Thread
from typing import Any, Generic, TypeVar

import loky

from gazecoref.errors import held_warnings, warn

Result = TypeVar("Result")
Outcome = Future[tuple[Result, list[str]]]  # A result, and the warnings on the way.

_MOST_CORES = 64  # Each worker takes eight of the 1,024 files that a process may usually open.
_IDLE_SECONDS = 60  # A worker ends after this long without a task.
_CLEARING_SECONDS = 1  # What a task is given after Ctrl-C, to remove its half-written files.
_AHEAD = 3  # Tasks that are kept ready for each worker, while this process is busy with its own.
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # It would take a parser or a long file for a leak.
    "PYTHONSAFEPATH": "1",  # Or a user's `random.py` in the working folder would be imported.
}


def usable_cores(jobs: int) -> int:
    """Return how many cores to use; -1 means all that this process is allowed."""
    if multiprocessing.current_process().daemon:  # As in a user's pool. It may start no process.
        return 1
    return min(jobs + loky.cpu_count() + 1 if jobs < 0 else jobs, _MOST_CORES)


class Workers:
    """Each worker is a thread that hands tasks to a process, which starts at its first task.

    A task that no thread has begun can be taken back, so this process never waits idly for one.
    """

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count, initializer=_hold_back_ctrl_c)
        self._is_interruptible = signal.getsignal(signal.SIGINT) is signal.default_int_handler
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
        tasks = _Tasks(works, self._send, ahead=_AHEAD * len(self._processes))
        try:
            for place in range(len(works)):
                result, messages = tasks.finish(place)
                for message in messages:
                    warn(message)
                yield result
        except KeyboardInterrupt:
            wait(tasks.abandon(), _CLEARING_SECONDS)
            self.close()
            raise
        finally:
            # What they write must be there before the caller clears up after an error.
            wait(tasks.abandon())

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
            task = process.submit(_unpacked, packed, self._is_interruptible)
            while not wait([task], timeout=1).done:
                _notice_death(process)
            return task.result()
        finally:
            self._idle.put(process)


class _Tasks(Generic[Result]):
    """Works by their place in the order: those that wait, and those that were sent or done."""

    def __init__(
        self,
        works: Sequence[Callable[[], Result]],
        send: Callable[[Callable[[], Result]], Outcome[Result]],
        ahead: int,
    ) -> None:
        self._works, self._send, self._ahead = works, send, ahead
        self._waiting = deque(range(len(works)))
        self._outcomes: dict[int, Outcome[Result]] = {}
        self._sent: dict[int, Outcome[Result]] = {}

    def finish(self, place: int) -> tuple[Result, list[str]]:
        """Return one task's outcome, and work on others until it is there."""
        while not (place in self._outcomes and self._outcomes[place].done()):
            self._supply_workers()
            own = self._waiting.popleft() if self._waiting else self._take_back()
            if own is None:
                break
            self._outcomes[own] = _done_here(self._works[own])
        outcome = self._outcomes[place].result()
        del self._outcomes[place]
        return outcome

    def abandon(self) -> list[Outcome[Result]]:
        """Take back the tasks that have not begun, and return the others."""
        return [outcome for outcome in self._outcomes.values() if not outcome.cancel()]

    def _supply_workers(self) -> None:
        self._sent = {place: outcome for place, outcome in self._sent.items() if not outcome.done()}
        while len(self._waiting) > 1 and len(self._sent) < self._ahead:
            place = self._waiting.popleft()
            self._outcomes[place] = self._sent[place] = self._send(self._works[place])

    def _take_back(self) -> int | None:
        """Return the last task that was sent, unless a worker has begun it."""
        last = max(self._sent, default=None)
        return last if last is not None and self._sent[last].cancel() else None


def _notice_death(executor: Any) -> None:
    """If a worker is killed while it sends a result, loky would wait for the rest for ever."""
    if any(process.exitcode for process in list(executor._processes.values())):
        executor._result_queue._writer.close()


def _hold_back_ctrl_c() -> None:
    """A process inherits this from its thread, and so prints no traceback while it starts."""
    if hasattr(signal, "pthread_sigmask"):
        resource_tracker.ensure_running()  # Starting it later would lift the block.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _set_up() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Between tasks there is nothing to interrupt.
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    gc.set_threshold(100_000)  # As the command line does.


def _end_with(parent: int) -> None:
    """A parent that is killed cannot end its workers."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _done_here(work: Callable[[], Result]) -> Outcome[Result]:
    """Like a worker's, an error waits for its turn."""
    outcome: Outcome[Result] = Future()
    try:
        outcome.set_result(_with_warnings(work))
    except Exception as error:
        outcome.set_exception(error)
    return outcome


def _unpacked(packed: bytes, is_interruptible: bool) -> Any:
    try:
        if is_interruptible:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        return _with_warnings(pickle.loads(packed))
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _with_warnings(work: Callable[[], Result]) -> tuple[Result, list[str]]:
    with held_warnings() as messages:
        return work(), messages


def _import(module: str) -> None:
    importlib.import_module(module)
    gc.freeze()  # loky collects garbage every second, and would search the libraries each time.
