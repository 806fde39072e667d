"""Long work on blocks uses as many cores as BLAS may. A server allows one, since its visitors share them."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS, ITEMS_PER_THREAD = 4, 8


def in_threads(
    work: Callable[[Item], Result], items: Iterator[Item], per_thread: int = ITEMS_PER_THREAD
) -> Iterator[Result]:
    """Yield the results in order. Only a few are held at once."""
    threads = min([MOST_THREADS, *(library.num_threads for library in _blas().lib_controllers)])
    errors = np.geterr()
    if threads == 1:
        yield from map(work, items)
        return

    def of_batch(batch: list[Item]) -> list[Result]:
        with np.errstate(**errors):
            return list(map(work, batch))

    with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        while some := list(islice(items, threads * per_thread)):
            size = -(-len(some) // threads)
            for results in pool.map(of_batch, [some[at : at + size] for at in range(0, len(some), size)]):
                yield from results


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
