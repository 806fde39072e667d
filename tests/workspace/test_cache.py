import threading
from functools import partial

import numpy as np
import pandas as pd

from core.models.rows import Rows
from core.results.analysis import analyse
from core.spec import Spec
from core.workspace.cache import Cache, holdings
from tests.helpers import fitted, houses, table_of, uploaded


def test_it_is_bounded_in_bytes():
    cache, computed = Cache(2_500_000), []

    def get(key, size=1_000_000):
        return cache.remember(("data", key), lambda: computed.append(key) or np.zeros(size, dtype=np.uint8))

    for key in "abacab":
        get(key)
    assert computed == list("abcb")
    assert len(get("too large", 9_000_000)) == 9_000_000


def test_an_analysis_is_charged_for_the_table_that_it_keeps():
    assert sum(holdings(fitted(houses(20_000)), {}).values()) > 20_000 * 4 * 8


def test_one_changed_cell_in_a_long_file_of_the_same_name_is_another_result():
    frame = houses(60_000)
    first = uploaded(frame).analysis()
    frame.loc[first.rows("train")[12_345], "price"] += 1000
    second = uploaded(frame).analysis()
    assert second.metrics("train")["mse"] > first.metrics("train")["mse"]


def test_a_long_computation_holds_up_nobody_else():
    cache, started, release = Cache(10**6), threading.Event(), threading.Event()
    slow = threading.Thread(
        target=cache.remember, args=(("data", "slow"), lambda: started.set() or release.wait(30))
    )
    slow.start()
    started.wait()
    assert cache.remember(("data", "quick"), lambda: 1) == 1
    assert slow.is_alive()
    release.set()
    slow.join()


def test_a_table_is_charged_once_and_until_its_last_holder_goes():
    cache, table = (
        Cache(10**9),
        table_of(houses(20_000).join(pd.DataFrame(np.eye(20_000, 30)).add_prefix("x"))),
    )
    cache.remember(("table", 0), lambda: table)
    alone = cache.used
    for name in ("area", "age", "noise"):
        spec = Spec(target="price", features=(name,))
        cache.remember(("fits", name), partial(analyse, table, spec))
    assert 20_000 * 34 * 8 < alone < cache.used < 1.3 * alone
    cache.forget("table")
    assert cache.used > alone
    cache.forget("fits")
    assert cache.used == 0


def test_one_objects_slow_attribute_holds_up_no_other_object():
    started, release = threading.Event(), threading.Event()
    slow = Rows(lambda _: started.set() or release.wait(30), 1, np.zeros(1)).whole()
    thread = threading.Thread(target=lambda: slow.X)
    thread.start()
    started.wait()
    assert Rows.of(np.ones((1, 1)), np.zeros(1)).whole().X == 1
    assert thread.is_alive()
    release.set()
    thread.join()
