"""Work that is shared among cores gives what one core gives, in the same order."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial

import psutil
import pytest

from gazecoref._util.parallel import at_once, cores, map_tasks
from gazecoref._util.workers import usable_cores
from gazecoref.errors import InputError, held_warnings, warn


def wait_for(file):
    deadline = time.monotonic() + 60
    while not file.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def loky_workers(parent):
    return [child for child in parent.children() if "LokyProcess" in " ".join(child.cmdline())]


def signed(file):
    file.touch()
    return os.getpid()


def talkative(number):
    warn(f"task {number}")
    time.sleep(0.002 * (number % 7))
    if number in (250, 251):
        raise InputError(f"fault {number}")
    return number * number


def test_two_works_run_at_the_same_time(tmp_path):
    with cores(2):
        other, _ = at_once(partial(signed, tmp_path / "a"), lambda: wait_for(tmp_path / "a"))

    assert other != os.getpid()
    assert not psutil.pid_exists(other)


@pytest.mark.parametrize("jobs", [1, 2, 3, -1])
def test_results_warnings_and_the_first_error_come_in_order(jobs):
    results = []

    with held_warnings() as told, cores(jobs), pytest.raises(InputError, match="fault 250"):
        results.extend(map_tasks(talkative, range(260), description=""))

    assert results == [number * number for number in range(250)]
    assert told[:250] == [f"task {number}" for number in range(250)]
    assert "task 251" not in told


def test_one_core_within_several_keeps_the_work_here():
    with cores(2), cores(1):
        assert at_once(os.getpid, os.getpid) == (os.getpid(), os.getpid())


def test_no_more_processes_start_than_there_are_tasks(tmp_path):
    def workers():
        wait_for(tmp_path / "a")
        return loky_workers(psutil.Process())

    with cores(50):
        _, started = at_once(partial(signed, tmp_path / "a"), workers)

    assert len(started) == 1


def die(file):
    file.touch()
    psutil.Process().kill()


def test_a_killed_worker_is_an_error_and_no_endless_wait(tmp_path):
    with cores(2), pytest.raises(BrokenExecutor):
        at_once(partial(die, tmp_path / "a"), lambda: wait_for(tmp_path / "a"))


KILLED_WHILE_SENDING = """
import os, sys, threading, time
def work():
    main = threading.main_thread().ident
    def kill():
        while sys._current_frames()[main].f_code.co_name != "_send":
            time.sleep(0.001)
        time.sleep(0.005)
        os.kill(os.getpid(), 9)
    threading.Thread(target=kill, daemon=True).start()
    return bytes(200 << 20)
"""


def test_a_worker_killed_while_it_sends_its_result_is_an_error(tmp_path):
    (tmp_path / "task.py").write_text(KILLED_WHILE_SENDING)
    (tmp_path / "script.py").write_text(
        "import task, time\n"
        "from gazecoref._util.parallel import at_once, cores\n"
        "with cores(2):\n"
        "    at_once(task.work, lambda: time.sleep(0.3))\n"
    )

    done = subprocess.run(
        [sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=60
    )

    assert "BrokenProcessPool" in done.stderr.splitlines()[-1]


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, time\n"
        "from gazecoref._util.parallel import at_once, cores\n"
        "with cores(2):\n"
        "    print(at_once(os.getpid, lambda: time.sleep(0.3))[0] != os.getpid())\n"
    )

    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)

    assert (done.stdout, done.stderr) == ("True\n", "")


LONG_TASK = """
import pathlib, time
def work():
    try:
        pathlib.Path("half-written").touch()
        time.sleep(300)
    finally:
        pathlib.Path("half-written").unlink()
"""
LONG_JOB = """
import signal, time, long_task
from gazecoref._util.parallel import at_once, cores
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with cores(2):
        at_once(long_task.work, lambda: time.sleep(300))
except KeyboardInterrupt:
    print("Interrupted")
"""


@pytest.fixture
def long_job(tmp_path):
    """Its output ends only when its workers have ended too, as they share the pipe."""
    (tmp_path / "long_task.py").write_text(LONG_TASK)
    (tmp_path / "job.py").write_text(LONG_JOB)
    job = subprocess.Popen(
        [sys.executable, "job.py"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    with job:
        yield job
        with suppress(ProcessLookupError):
            os.killpg(job.pid, signal.SIGKILL)


def test_ctrl_c_stops_a_long_task_which_clears_up(long_job, tmp_path):
    wait_for(tmp_path / "half-written")

    os.killpg(long_job.pid, signal.SIGINT)

    assert long_job.communicate(timeout=20)[0] == "Interrupted\n"
    assert not (tmp_path / "half-written").exists()


def test_an_interrupt_of_the_first_process_alone_ends_a_long_task(long_job, tmp_path):
    wait_for(tmp_path / "half-written")

    long_job.send_signal(signal.SIGINT)

    assert long_job.communicate(timeout=20)[0] == "Interrupted\n"


def test_ctrl_c_while_a_worker_starts_prints_no_traceback(long_job):
    while not loky_workers(psutil.Process(long_job.pid)):
        time.sleep(0.005)
    time.sleep(0.05)

    os.killpg(long_job.pid, signal.SIGINT)

    assert long_job.communicate(timeout=20)[0] == "Interrupted\n"


def test_workers_end_when_the_first_process_is_killed(long_job, tmp_path):
    wait_for(tmp_path / "half-written")

    long_job.kill()

    assert "Traceback" not in long_job.communicate(timeout=20)[0]


def absolute_values(numbers):
    with cores(2):
        return list(map_tasks(abs, numbers, description=""))


def test_a_process_of_a_users_pool_does_the_work_itself():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(absolute_values, [[-1, 2, -3]]) == [1, 2, 3]


def test_hundreds_of_cores_need_few_open_files():
    before = psutil.Process().num_fds()

    with cores(256):
        assert psutil.Process().num_fds() - before < 512


def test_all_cores_are_those_that_the_process_may_use():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert usable_cores(-1) == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_worker_imports_nothing_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "loky.py").write_text("raise SystemExit('a script of the lab')")
    monkeypatch.chdir(tmp_path)

    with cores(2):
        other, _ = at_once(os.getpid, lambda: time.sleep(0.3))

    assert other != os.getpid()


@pytest.mark.parametrize("jobs", [None, 0, 1.5, "2"])
def test_jobs_must_be_a_number_of_cores(jobs):
    with pytest.raises(InputError, match=f"jobs is {jobs!r}"), cores(jobs):
        pass
