import threading

import numpy as np

from core.data.table import Source
from core.spec import Reading
from pages.parts.cache import Cache, size_of
from pages.parts.visit import open_upload
from tests.helpers import fitted, houses


def test_it_is_bounded_in_bytes():
    cache, computed = Cache(2_500_000), []

    def get(key, size=1_000_000):
        return cache.remember(key, lambda: computed.append(key) or np.zeros(size, dtype=np.uint8))

    for key in "abacab":
        get(key)
    assert computed == list("abcb")
    assert len(get("too large", 9_000_000)) == 9_000_000


def test_an_analysis_is_charged_for_the_table_that_it_keeps():
    assert size_of(fitted(houses(20_000))) > 20_000 * 4 * 8


def test_one_changed_cell_in_a_long_file_of_the_same_name_is_another_result():
    frame = houses(60_000)
    first = open_upload(Source("same.csv", frame.to_csv().encode()), Reading()).analysis()
    frame.loc[first.rows("train")[12_345], "price"] += 1000
    second = open_upload(Source("same.csv", frame.to_csv().encode()), Reading()).analysis()
    assert second.metrics("train")["mse"] > first.metrics("train")["mse"]


def test_a_long_computation_holds_up_nobody_else():
    cache, started, release = Cache(10**6), threading.Event(), threading.Event()
    slow = threading.Thread(target=cache.remember, args=("slow", lambda: started.set() or release.wait(30)))
    slow.start()
    started.wait()
    assert cache.remember("quick", lambda: 1) == 1
    assert slow.is_alive()
    release.set()
    slow.join()
