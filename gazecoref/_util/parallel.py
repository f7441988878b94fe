"""Runs independent tasks here, on several cores or on a Dask cluster, and shows progress."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

from gazecoref.errors import InputError, import_extra

if TYPE_CHECKING:
    from rich.progress import Progress

    from gazecoref._util.workers import Workers

Task = TypeVar("Task")
Result = TypeVar("Result")
Other = TypeVar("Other")

CONNECT_SECONDS = 10

_display: "ContextVar[Progress | None]" = ContextVar("display", default=None)
_workers: "ContextVar[Workers | None]" = ContextVar("workers", default=None)


@contextmanager
def working(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show on a terminal that a block or a function is at work. Yields what counts a step done."""
    with _progress() as display:
        if display is None:
            yield lambda: None
            return
        line = display.add_task(description, total=total)
        try:
            yield lambda: display.advance(line)
        finally:
            display.remove_task(line)


@contextmanager
def _progress() -> "Iterator[Progress | None]":
    """A terminal has room for one display, which work within work shares, and no worker."""
    is_shown = sys.stderr and sys.stderr.isatty() and not _is_worker()
    if _display.get() is not None or not is_shown:
        yield _display.get()
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
    ) as display:
        _display.set(display)
        try:
            yield display
        finally:
            _display.set(None)


def _is_worker() -> bool:
    import multiprocessing

    return multiprocessing.parent_process() is not None


def tracked(items: Iterable[Task], description: str, total: int) -> Iterator[Task]:
    """Yield the items, with progress on a terminal."""
    with working(description, total) as advance:
        for item in items:
            yield item
            advance()


@contextmanager
def cores(jobs: int, *, loading: str | None = None) -> Iterator[None]:
    """Let `map_tasks` and `at_once` use so many cores within the block; -1 means all.

    A block within another shares its workers. The first imports the module `loading` at once.
    """
    if not isinstance(jobs, Integral) or jobs == 0:
        raise InputError(f"jobs is {jobs!r}; it must be a number of cores, or -1 for all.")
    if jobs != 1:
        from gazecoref._util.workers import Workers, usable_cores

        jobs = usable_cores(jobs)
    with ExitStack() as stack:
        workers = _workers.get() if jobs > 1 else None
        if jobs > 1 and workers is None:
            workers = stack.enter_context(closing(Workers(jobs - 1)))
            if loading:
                workers.load(loading)
        stack.callback(_workers.reset, _workers.set(workers))
        yield


def map_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    description: str,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """Yield `function(task)` for each task, in order, with progress on a terminal.

    A cluster's warnings do not reach the user, so a task returns what it has to say.
    """
    if scheduler is not None:
        results = _on_cluster(function, tasks, scheduler)
    else:
        results = _results([partial(function, task) for task in tasks])
    yield from tracked(results, description, len(tasks))


def at_once(elsewhere: Callable[[], Other], here: Callable[[], Result]) -> tuple[Other, Result]:
    """Return both results. With a second core, a worker does the first in the meantime."""
    first, second = _results([elsewhere, here])
    return first, second


def _results(works: Sequence[Callable[[], Any]]) -> Iterator[Any]:
    workers = _workers.get()
    if workers is None:
        return (work() for work in works)
    return workers.results(works)


def _on_cluster(
    function: Callable[[Task], Result], tasks: Sequence[Task], scheduler: str
) -> Iterator[Result]:
    distributed = import_extra("distributed", extra="cluster", purpose="--scheduler")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Start one with "
            "`dask scheduler`, and give its address as tcp://HOST:PORT."
        ) from error
    with client:
        pending = [client.submit(function, task, pure=False) for task in tasks][::-1]
        while pending:
            yield pending.pop().result()
