"""Runs one piece of work on every piece of a table. Nothing else speaks to Dask."""

import logging
import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import cloudpickle
import numpy as np
from threadpoolctl import threadpool_limits

from ..notes import InputError
from ..progress import checkpoint, report
from .pieces import Partition, Piece, naming

Result = TypeVar("Result")

PATIENCE = 15  # seconds, for a scheduler and its first worker
MOST_LOCAL_THREADS = 8

_clients: dict[str, Any] = {}
_connecting = threading.Lock()


def results(
    scheduler: str, pieces: Sequence[Piece], work: Callable[[Piece, int], Result], doing: str
) -> Iterator[Result]:
    """In the order of the pieces, whichever worker ran them. Only a few are ahead of the one awaited."""
    client, run = _client(scheduler), _runner()
    from dask import delayed

    job = delayed(cloudpickle.dumps(_caught(work)), pure=False)

    def begin(at: int) -> Any:
        piece = pieces[at]
        bare, frame = (
            (replace(piece, frame=None), piece.frame) if isinstance(piece, Partition) else (piece, None)
        )
        return client.compute(delayed(run, pure=False)(job, pickle.dumps(bare), at, frame))

    ahead = 2 * sum(client.nthreads().values()) + 2
    waiting = deque(map(begin, range(min(ahead, len(pieces)))))
    blas = threadpool_limits(1, user_api="blas")  # a local cluster's own threads already fill the cores
    try:
        for at, piece in enumerate(pieces):
            report(doing, at / len(pieces))
            found = _awaited(waiting[0], piece, client)
            waiting.popleft()
            if at + ahead < len(pieces):
                waiting.append(begin(at + ahead))
            yield found
    finally:
        blas.restore_original_limits()
        for future in waiting:
            future.release()


def _caught(work: Callable[[Piece, int], Result]) -> Callable[[Piece, int], Result | InputError]:
    """Bad input is an answer like any other. Raised, it would fill the cluster's logs."""

    def attempt(piece: Piece, at: int) -> Result | InputError:
        try:
            with naming(piece.name), np.errstate(all="ignore"):
                return work(piece, at)
        except InputError as error:
            return error

    return attempt


def _runner() -> Callable[..., bytes]:
    """A nested function is sent whole, so the scheduler needs no Fitboard, and workers can first find it."""
    package = __name__.partition(".")[0]

    def run(job: bytes, piece: bytes, at: int, frame: Any) -> bytes:
        import dataclasses
        import pathlib
        import sys

        import fitboard

        # The dashboard calls the core by its plain name.
        if package == "core" and package not in sys.modules:
            sys.path.insert(0, str(pathlib.Path(fitboard.__file__).parent))
        unpacked = pickle.loads(piece)
        found = pickle.loads(job)(
            unpacked if frame is None else dataclasses.replace(unpacked, frame=frame), at
        )
        return bytes(cloudpickle.dumps(found))

    return run


def _awaited(future: Any, piece: Piece, client: Any) -> Any:
    alone_since = time.monotonic()
    while True:
        try:
            found = pickle.loads(future.result(timeout=0.5))
        except TimeoutError:
            checkpoint()
            if client.status == "running" and client.nthreads():
                alone_since = time.monotonic()
            if time.monotonic() - alone_since > 4 * PATIENCE:
                raise InputError("The cluster has no workers left.") from None
        except Exception as error:  # whatever went wrong on another machine
            raise InputError(
                f"The cluster could not work on {piece.name}: {type(error).__name__}: {error}"
            ) from error
        else:
            if isinstance(found, InputError):
                raise found
            return found


def _client(scheduler: str) -> Any:
    """With no scheduler, the program's own client, or else a cluster within this process."""
    try:
        import distributed
    except ImportError as error:
        raise InputError('This needs Dask. In a clone of Fitboard, run: pip install ".[dask]"') from error
    if not scheduler:
        with suppress(ValueError):
            return distributed.default_client()
    with _connecting:
        if scheduler not in _clients or _clients[scheduler].status != "running":
            _clients[scheduler] = _connected(scheduler) if scheduler else _local()
        return _clients[scheduler]


def _connected(scheduler: str) -> Any:
    from distributed import Client

    try:
        client = Client(scheduler, timeout=PATIENCE, set_as_default=False)
        client.wait_for_workers(1, PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError("The Dask scheduler does not answer, or has no workers.") from error
    return client


def _local() -> Any:
    """Threads, since the work releases the GIL, and each further process would hold the libraries again.

    It opens no port: a scheduler runs the code of whoever can reach it.
    """
    import dask
    from distributed import Client, Scheduler, SpecCluster, Worker
    from distributed.comm import inproc

    def unreachable(node: type, **options: Any) -> dict[str, Any]:
        without_pages = type(node.__name__, (node,), {"start_http_server": lambda *_, **__: None})
        return {"cls": without_pages, "options": {"protocol": "inproc://", "dashboard": False, **options}}

    inproc.global_manager._ip = "127.0.0.1"  # only a name, for which it would look up a route to the internet
    threads = min(os.cpu_count() or 1, MOST_LOCAL_THREADS)
    # Its profiler interrupts the work a hundred times a second, for a dashboard that is off.
    with dask.config.set({"distributed.worker.profile.enabled": False}):
        cluster = SpecCluster(
            {0: unreachable(Worker, nthreads=threads, memory_limit=0)},
            unreachable(Scheduler),
            silence_logs=logging.CRITICAL,
        )
    return Client(cluster, set_as_default=False)


def disconnect() -> None:
    """Stops the local cluster too. The next pass connects again."""
    while _clients:
        _, client = _clients.popitem()
        cluster = client.cluster
        client.close()
        if cluster:
            cluster.close()
