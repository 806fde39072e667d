import hashlib
import json
import os
import subprocess
import sys

import numpy as np
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans

from core.design import learning
from core.design.centres import exact_centres
from tests.helpers import ROOT, fitted, houses

ON_ANOTHER_PROCESSOR = """
from fitboard import Spec, analyse, read_table
location = {"latitude": "Latitude", "longitude": "Longitude", "centres": 250}
spec = Spec(target="MedHouseVal", features=("MedInc",), model="ridge", alpha=0.001, location=location)
print(analyse(read_table("california"), spec).part("validation").predicted.tolist())
"""


def test_without_ties_the_centres_are_those_of_k_means():
    points = np.random.RandomState(0).normal(size=(2000, 2))
    theirs = KMeans(12, init="random", n_init=1, max_iter=20, tol=0, random_state=0).fit(points)
    assert_allclose(exact_centres(points, 12), theirs.cluster_centers_, atol=1e-5)


def test_links_rebuild_these_centres_for_ever():
    grid = np.random.RandomState(0).randint(0, 9, (400, 2)) / 100 + [37, -122]  # full of ties
    assert hashlib.sha256(exact_centres(grid, 30).tobytes()).hexdigest()[:16] == "c9b056674ade02ff"


def test_a_location_effect_is_the_same_under_other_blas_kernels():
    first, second = (
        json.loads(
            subprocess.check_output(
                [sys.executable, "-c", ON_ANOTHER_PROCESSOR], cwd=ROOT, env=os.environ | kernel
            )
        )
        for kernel in ({}, {"OPENBLAS_CORETYPE": "Sandybridge"})
    )
    assert_allclose(first, second, rtol=1e-8)


def test_quantiles_come_from_a_fixed_sample_and_the_range_from_every_row(monkeypatch):
    monkeypatch.setattr(learning, "MOST_QUANTILE_ROWS", 50)
    sampled, whole = (fitted(houses(), exact_quantiles=exact) for exact in (False, True))
    area = houses()["area"][whole.rows("train")]
    first, second = (analysis.model.encoding.encoders[0] for analysis in (sampled, whole))
    assert (first.low, first.high, second.fill) == (area.min(), area.max(), area.median())
    assert first.fill != second.fill
