"""A panel of firms and years, with an endogenous feature and its instruments."""

import numpy as np
import pandas as pd

from tests.helpers import fitted

WHOLE = {"train": 100, "validation": 0, "test": 0}


def panel(rows=900, firms=60, seed=0):
    random = np.random.RandomState(seed)
    firm, year, trade = (random.randint(size, size=rows) for size in (firms, 12, 5))
    hidden, z1, z2, w = random.normal(size=(4, rows))
    level = random.normal(size=firms)[firm] + random.normal(size=12)[year]
    x = z1 + 0.5 * z2 + hidden + level
    y = 1 + 0.5 * x - 0.3 * w + level + hidden + random.normal(size=rows) * (1 + (w > 0))
    columns = {"firm": firm, "wave": year, "trade": trade, "x": x, "w": w, "z1": z1, "z2": z2, "y": y}
    return (
        pd.DataFrame(columns)
        .assign(
            size=firm % 7 * 1.5,
            kind=random.choice(list("abc"), rows),
            n=random.poisson(np.exp(1 + 0.2 * w + level / 3)),
            amount=np.exp(y / 4),
            won=(y > 1) * 1,
            trust=random.uniform(0.5, 2, rows),
            times=random.randint(1, 4, rows),
        )
        .round(5)
    )


def explained(frame=None, target="y", **choices):
    return fitted(
        panel() if frame is None else frame, target, **{"features": ("x", "w"), "split": WHOLE} | choices
    )


def with_gaps(frame, seed=0):
    """They depend on the target."""
    random, high = np.random.RandomState(seed), frame["y"] > frame["y"].median()
    return frame.assign(
        x=frame["x"].mask(random.uniform(size=len(frame)) < 0.1 + 0.4 * high),
        kind=frame["kind"].mask(random.uniform(size=len(frame)) < 0.25 - 0.2 * high),
    )


def patients(rows=400, seed=0, lost=True):
    """Times are whole, so many tie."""
    random = np.random.RandomState(seed)
    age, treated, site = (
        random.normal(60, 10, rows).round(),
        random.randint(2, size=rows),
        random.randint(3, size=rows),
    )
    lives = np.ceil(random.exponential(20 / np.exp(0.05 * (age - 60) - 0.7 * treated + 0.3 * site)))
    seen = np.ceil(random.uniform(0, 40, rows)) if lost else np.inf
    return pd.DataFrame(
        {
            "age": age,
            "arm": np.where(treated, "drug", "control"),
            "site": np.array(["east", "north", "west"])[site],
            "ward": random.randint(30, size=rows),
            "trust": random.uniform(0.5, 2, rows).round(2),
            "time": np.minimum(lives, seen),
            "died": 1 * (lives <= seen),
        }
    )


def churn(rows=800):
    """New customers leave soonest. The records end with 2025."""
    random = np.random.RandomState(0)
    start = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.randint(0, 1090, rows), "D")
    monthly, tickets = random.randint(2, size=rows), random.poisson(2, rows)
    days = random.weibull(0.8, rows) * 3000 / np.exp(monthly + 0.4 * tickets)
    end = pd.Series(start + pd.to_timedelta(np.ceil(np.minimum(days, 5000)), "D"))
    return pd.DataFrame(
        {
            "customer_id": [f"C{at:05}" for at in range(rows)],
            "signup_date": start,
            "cancelled_on": end.where(end < "2026-01-01"),
            "plan": np.where(monthly, "monthly", "yearly"),
            "tickets": tickets,
        }
    )
