"""Connects the runner to a cluster, and supervises each attempt on it."""

import gc
import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from threading import Lock

from distributed import Client, Future, LocalCluster

from ralphkit.build.attempt import Order, Outcome
from ralphkit.cluster.calls import Answering
from ralphkit.cluster.runner_end import RunnerEnd
from ralphkit.cluster.worker import work
from ralphkit.errors import RalphkitError
from ralphkit.events import Notice, WaitEnded, Waiting
from ralphkit.run.job import Job
from ralphkit.system.process.clock import awake_seconds
from ralphkit.system.version import exact_version
from ralphkit.text import one_line

_MOST_LOSSES = 3
_SECONDS_TO_CONNECT = 10
_POLL_SECONDS = 0.25
# Once a worker has been silent this long, a limit or a halt no longer waits for it to hand over its work.
_SILENT_SECONDS = 10
_INSTALL_REMEDY = "Install this ralphkit, with its `cluster` extra, on the scheduler and on every worker."


@contextmanager
def connect(address: str, jobs: int | None) -> Iterator["Workers"]:
    """Connect to the cluster at `address`. For `local`, start one with `jobs` workers."""
    # Dask's logs are silenced, since the run reports failures in its own words.
    logging.disable(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="distributed|dask")
    with _start_local(jobs) if address == "local" else nullcontext(address) as target, _client(target) as client:
        if address == "local":  # Ctrl-C must not reach the workers before they have handed over their work.
            client.run(os.setpgrp)
        yield Workers(client, address)


def _client(target: str | LocalCluster) -> Client:
    try:
        return Client(target, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except Exception as error:  # Dask has no exception class for a failure to connect.
        cause = one_line(str(error), 300).rstrip(".")
    gc.collect()  # What is left of the client would hang at exit.
    remedy = "Give a scheduler's address, such as tls://HOST:8786, or `local`. TLS needs Dask's settings for it."
    raise RalphkitError(f"--cluster: cannot reach {target}: {cause}. {remedy}")


def _start_local(jobs: int | None) -> LocalCluster:
    """Start a local cluster with TLS keys of its own.

    Whoever reaches a scheduler can run code, and an agent may have the network.
    """
    variables, loopback = dict(os.environ), "127.0.0.1:0"
    cluster = LocalCluster(
        n_workers=jobs or os.cpu_count(),
        threads_per_worker=1,
        host="127.0.0.1",
        security=True,
        dashboard_address=loopback,
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,
        silence_logs=logging.CRITICAL + 1,
    )
    for name in os.environ.keys() - variables.keys():  # Dask sets some for its workers, and gates would get them.
        del os.environ[name]
    return cluster


class Workers:
    """Runs attempts on those workers of a cluster that have the runner's version of ralphkit."""

    def __init__(self, client: Client, address: str) -> None:
        self._client, self.address = client, address
        self.size = max(1, sum(client.nthreads().values()))
        self._is_compatible: dict[str, bool] = {}
        self._version_lock, self._introductions_shown = Lock(), set[str]()

    def attempt(self, order: Order, job: Job) -> Outcome:
        try:
            for _ in range(_MOST_LOSSES):
                job.meter.set_clock(False)
                runner_end, workers = RunnerEnd(job, order, self._introductions_shown), self._wait_for_workers(job)
                with closing(Answering(self._client, runner_end.answer)) as calls:
                    task = self._client.submit(work, calls.queue_name, key=calls.queue_name, workers=workers)
                    try:
                        cause = self._supervise(job, runner_end, calls, task, workers)
                    finally:
                        runner_end.give_up_on_worker()
                        with suppress(OSError):  # A task that is still queued would wait for a runner that has gone.
                            task.cancel()
                if runner_end.is_finished:
                    break
            else:
                raise RalphkitError(
                    f"The cluster lost the attempt at {order.brief.item.id} {_MOST_LOSSES} times: {cause}"
                )
        except OSError as error:
            if error.errno:
                raise
            raise RalphkitError(f"The cluster {self.address} is out of reach: {error}. Run this again.") from None
        return runner_end.outcome()

    def _supervise(
        self, job: Job, runner_end: RunnerEnd, calls: Answering, task: "Future[None]", workers: list[str]
    ) -> str:
        """Answer the task's calls until it ends. Return why the attempt was lost, or an empty string if it was not.

        The death of one worker does not lose the attempt, since Dask then runs the task on another.
        """
        last_heard = awake_seconds()
        while not runner_end.is_finished:
            try:
                if calls.take_a_call(_POLL_SECONDS):
                    last_heard = awake_seconds()
                    continue
            except KeyboardInterrupt:  # The worker learns of the halt, and sends its work so far.
                job.run.halt.set(KeyboardInterrupt())
                continue
            if task.done():
                error = task.exception() if task.status == "error" else None
                return (
                    f"{one_line(repr(error), 300)}. {_INSTALL_REMEDY}" if error else "the task ended without a result."
                )
            if not runner_end.worker or awake_seconds() - last_heard > _SILENT_SECONDS:
                job.meter.check()
                job.run.budget.check_stop()
            if self._client.nthreads().keys().isdisjoint(workers):
                return "its workers have gone."
        return ""

    def _wait_for_workers(self, job: Job) -> list[str]:
        if compatible := self._compatible_workers(job):
            return compatible
        job.emit(Waiting(f"The cluster {self.address} has no worker. The run goes on when one joins.", None))
        while not (compatible := self._compatible_workers(job)):
            job.run.budget.check()
            job.run.budget.check_stop()
            job.run.halt.sleep(_POLL_SECONDS)
        job.emit(WaitEnded())
        return compatible

    def _compatible_workers(self, job: Job) -> list[str]:
        """Return the workers with exactly this ralphkit. Another might verify by other rules, or misread messages."""
        with self._version_lock:
            present = list(self._client.nthreads())
            new = [worker for worker in present if worker not in self._is_compatible]
            for worker, version in (
                self._client.run(exact_version, workers=new, on_error="return").items() if new else ()
            ):
                if isinstance(version, OSError):  # The worker has just gone.
                    continue
                self._is_compatible[worker] = version == exact_version()
                if not self._is_compatible[worker]:
                    its_version = f"ralphkit {version}" if isinstance(version, str) else "an older ralphkit or none"
                    job.emit(
                        Notice(f"The worker {worker} is left out: it has {its_version}, and this is {exact_version()}.")
                    )
        if (
            present
            and all(self._is_compatible.get(worker) is False for worker in present)
            and not any(self._is_compatible.values())
        ):
            raise RalphkitError(f"No worker of {self.address} has ralphkit {exact_version()}. {_INSTALL_REMEDY}")
        return [worker for worker in present if self._is_compatible.get(worker)]
