import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from core.models.families.registry import with_model
from core.progress import checkpoint, watching
from core.results.checks.cross_check import cross_check
from core.search import learning_curves
from core.search.candidates import gather, rank_features
from core.search.comparison import compare
from core.search.leaks import find_leaks
from core.search.selection import select
from core.workspace import jobs
from core.workspace.jobs import Job, StoppedError
from core.workspace.turns import Turns
from core.workspace.workspace import Workspace
from tests.helpers import houses, uploaded

LONG_WORK = {
    "build": lambda work: work.build(),
    "rank": lambda work: rank_features(work.problem(), work.spec),
    "leaks": lambda work: find_leaks(work.problem(), work.spec),
    "select": lambda work: select(gather(work.problem(), work.spec, ["area", "age"]), "backward", "BIC"),
    "compare": lambda work: compare(work.table(), work.rivals(), True),
    "curve": lambda work: learning_curves.learning_curve(work.analysis()),
    "cross-check": lambda work: cross_check(work.analysis()),
    "perceptron": lambda work: work.results.fit(with_model(work.spec, "perceptron")),
}


@pytest.fixture(autouse=True)
def everything_is_long(monkeypatch):
    monkeypatch.setattr(jobs, "LONG_SECONDS", 0)
    monkeypatch.setattr(jobs, "TICK_SECONDS", 0)


@pytest.mark.parametrize("name", LONG_WORK)
def test_long_work_stops_when_cancelled_and_changes_nothing(name):
    work = uploaded(houses().assign(price=np.arange(300) % 3))
    work.change(work.spec.but(target="price", model="logistic", features=("area", "age", "noise")))
    before, shown = work.analysis() and work.state, []

    def cancel_soon(stage):
        shown.append(stage)
        if len(shown) == 5:
            raise StoppedError

    with pytest.raises(StoppedError), watching(Job(work.workspace, cancel_soon)):
        LONG_WORK[name](work)
    assert (work.state, len(shown)) == (before, 5)


def test_a_second_job_ends_the_visitors_first_and_nobody_elses():
    mine = Workspace()
    first, second, strangers = (Job(space, lambda _: None) for space in (mine, mine, Workspace()))
    for job in (first, strangers, first, second, strangers, second):
        job(None)
    with pytest.raises(StoppedError, match="other long work"), watching(first):
        checkpoint()


def test_builds_progress_only_moves_forward():
    work, shown = uploaded(), []
    with watching(Job(work.workspace, shown.append)):
        work.build()
    shares = [stage.share_done for stage in shown]
    assert shares == sorted(shares) and len(set(shares)) > 5


def test_quick_runs_take_turns_and_a_long_one_holds_up_nobody():
    turns, inside, most = Turns(seconds=60), [], []

    def run(_):
        with turns.take():
            inside.append(1)
            time.sleep(0.002)
            most.append(len(inside))
            inside.pop()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run, range(40)))
        assert set(most) == {1}
        turns = Turns(seconds=0.01)
        with turns.take():
            pool.submit(run, 0).result(timeout=60)
    assert len(most) == 41
