import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest
from distributed import Client

from core.distributed.workers import disconnect
from tests.helpers import ROOT
from tests.services import free_port

QUIET = {"cwd": ROOT, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.dask)
    item.add_marker(pytest.mark.xdist_group("cluster"))


@dataclass
class Cluster:
    """A real scheduler and its worker processes, on loopback."""

    address: str
    stack: ExitStack

    def __post_init__(self):
        self.workers = []

    def add_worker(self):
        options = [
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
            "--no-nanny",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        self.workers.append(
            self.stack.enter_context(_process("distributed.cli.dask_worker", self.address, *options))
        )
        with Client(self.address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(sum(own.poll() is None for own in self.workers), 120)


@contextmanager
def _process(*command):
    with subprocess.Popen([sys.executable, "-m", *command], **QUIET) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="package")
def cluster():
    port = free_port()
    options = [
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    with ExitStack() as stack:
        stack.enter_context(_process("distributed.cli.dask_scheduler", *options))
        found = Cluster(f"tcp://127.0.0.1:{port}", stack)
        found.add_worker()
        found.add_worker()
        yield found
        disconnect()
