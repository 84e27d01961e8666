import os
import signal
import sys

import psutil
import pytest

from ralphkit.system.process.runner import Launch, in_bash, run_process
from support.checkout import DETACHES, is_running, wait_until


@pytest.fixture
def shell(tmp_path):
    return lambda command, timeout=60, **options: run_process(
        Launch(in_bash(command), tmp_path, os.environ), timeout=timeout, **options
    )


@pytest.mark.slow
@pytest.mark.parametrize(("ending", "timeout"), [("", 60), ("sleep 600", 1)])
def test_a_child_that_ignores_sigterm_and_holds_the_pipe_is_ended(shell, ending, timeout):
    finished = shell(f"(trap '' TERM; sleep 600) & echo $!; {ending}", timeout)
    assert finished.passed == (not ending)
    wait_until(lambda: not is_running(int(finished.output)))


def test_of_a_flood_both_ends_are_kept(shell):
    output = shell("echo first; head -c 20000000 /dev/zero | tr '\\0' x; echo last").output
    assert output.startswith("first\n")
    assert output.endswith("last\n")
    assert len(output) < 250_000


def test_a_command_that_never_reads_its_input_does_not_block(shell):
    assert shell("echo done", stdin="x" * 1_000_000).output == "done\n"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
@pytest.mark.parametrize(("ending", "timeout"), [("", 60), ("sleep 600", 1)])
def test_a_child_that_detaches_is_ended(shell, ending, timeout):
    finished = shell(f"{DETACHES}; {ending}", timeout)
    assert not is_running(int(finished.output))


def test_a_detached_child_that_ends_does_not_linger_as_a_zombie(shell):
    assert shell(f"pid=$({DETACHES}); kill $pid; while kill -0 $pid; do sleep 0.1; done", 30).passed


def test_a_command_is_ended_by_an_interrupt_that_comes_just_as_it_has_started(tmp_path):
    seconds = f"600.{os.getpid()}"

    def started():
        return [it for it in psutil.process_iter(["cmdline"]) if it.info["cmdline"] == ["sleep", seconds]]

    class InterruptingOnceStarted(dict):
        def get(self, *args):
            if started():
                signal.raise_signal(signal.SIGINT)
            return super().get(*args)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_process(Launch(["sleep", seconds], tmp_path, InterruptingOnceStarted(os.environ)), timeout=10)
        assert (started(), signal.getsignal(signal.SIGINT)) == ([], signal.default_int_handler)
    finally:
        signal.signal(signal.SIGINT, before)
        for process in started():
            process.kill()
