"""Work that is shared among cores gives what one core gives, in the same order."""

import os
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from functools import partial

import psutil
import pytest

from gazecoref._util.parallel import at_once, cores, map_tasks
from gazecoref.errors import InputError, held_warnings, warn


def wait_for(file):
    deadline = time.monotonic() + 60
    while not file.exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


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
        return [p for p in psutil.Process().children() if "LokyProcess" in " ".join(p.cmdline())]

    with cores(50):
        _, started = at_once(partial(signed, tmp_path / "a"), workers)

    assert len(started) == 1


def die(file):
    file.touch()
    psutil.Process().kill()


def test_a_killed_worker_is_an_error_and_no_endless_wait(tmp_path):
    with cores(2), pytest.raises(BrokenExecutor):
        at_once(partial(die, tmp_path / "a"), lambda: wait_for(tmp_path / "a"))


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, time\n"
        "from gazecoref._util.parallel import at_once, cores\n"
        "with cores(2):\n"
        "    print(at_once(os.getpid, lambda: time.sleep(0.3))[0] != os.getpid())\n"
    )

    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)

    assert (done.stdout, done.stderr) == ("True\n", "")
