import csv
import random

import numpy as np
import pandas as pd
import pytest

from core.data.files import native
from core.data.files.layout import find_layout
from core.data.files.sample import sample_records
from core.notes import InputError
from core.spec import Reading
from tests.helpers import read, said
from tests.reading.files.test_forms import FORMS

WORDS = ["red", "dark blue", "a, b", 'six "inch"', "x;y", "Zürich", "None", "one|two"]


def random_frame(rng):
    rows = rng.randint(8, 40)
    makers = {
        "amount": lambda: round(rng.uniform(-5000, 5000), 2),
        "count": lambda: rng.randint(-9, 900),
        "label": lambda: rng.choice(WORDS[: rng.randint(2, len(WORDS))]),
        "day": lambda: pd.Timestamp("2020-01-01") + pd.Timedelta(days=rng.randint(0, 999)),
    }
    kinds = ["amount", *rng.choices(list(makers), k=rng.randint(1, 5))]
    frame = pd.DataFrame(
        {f"{kind} {'abcdef'[at]}": [makers[kind]() for _ in range(rows)] for at, kind in enumerate(kinds)}
    )
    frame.iloc[rng.randrange(rows), 0] = np.nan
    return frame


@pytest.mark.parametrize("seed", range(80))
def test_random_tables_in_random_dialects_read_back(seed):
    rng = random.Random(seed)
    frame, end = random_frame(rng), rng.choice(["\n", "\r\n", "\r"])
    text = frame.to_csv(
        index=False,
        sep=rng.choice(",;\t|"),
        decimal=rng.choice(".,"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        na_rep=rng.choice(["", "NA", "?"]),
        date_format=rng.choice(["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y"]),
        lineterminator=end,
    )
    text = (
        rng.choice(["", f"Monthly export{end}{end}"])
        + text
        + rng.choice(["", f"{end}Source: our own records{end}"])
    )
    table = read(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    pd.testing.assert_frame_equal(table.to_frame().reset_index(drop=True), frame, check_dtype=False)


def mangled(rng):
    kind = rng.randrange(3)
    if kind == 0:
        return rng.randbytes(rng.randint(1, 300))
    if kind == 1:
        return "".join(rng.choices(',,;\t|"\n\n\r 01.5e-%$/a#é\0', k=rng.randint(1, 120))).encode()
    content = FORMS[rng.choice(list(FORMS))]()
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 6)):
        at = rng.randrange(len(content))
        content[at : at + rng.randint(0, 4)] = rng.choice([b"", b'"', b"\n", b",", rng.randbytes(2)])
    return bytes(content)


@pytest.mark.parametrize("seed", range(10))
def test_arbitrary_bytes_give_a_table_or_an_input_error(seed):
    rng = random.Random(seed)
    for _ in range(30):
        try:
            table = read(mangled(rng))
        except InputError as error:
            assert str(error).endswith(".")
        else:
            assert table.to_frame().shape == (len(table), len(table.columns))
            assert len(table) > 0


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (3000, "n7,1.5,2.25,7"),
        (3000, "n7,,2.25,007"),
        (3000, "n7,NA,ask,7"),
        (3000, "name,a,b,c"),
        (3000, "n7,1.5"),
        (3000, "7.25,1.5,2.25,7"),
        (3000, "7.25,,,"),
        (3000, "---,---,---,---"),
        (3000, ""),
        (3000, ",,,"),
        (3000, '"two\nlines",inf," 2.25",7'),
        (6001, "Total,10.5,20.5,7"),
        (6001, "Source: the survey of all the towns,,,"),
    ],
)
@pytest.mark.parametrize("first", ["n{}", "{}.25"])
def test_a_long_file_reads_the_same_the_quick_way(first, line, text, monkeypatch):
    random = np.random.RandomState(0)
    lines = [
        "name,a,b,c",
        *(
            f"{first.format(k % 9)},{a:.4f},{b:.2f},{k % 50}"
            for k, (a, b) in enumerate(random.normal(size=(6000, 2)))
        ),
    ]
    content = "\n".join([*lines[:line], text, *lines[line:]])
    assert native.measured_columns(find_layout(sample_records(content, ","), Reading(), None), []) == (
        {1, 2} if first == "n{}" else {0, 1, 2}
    )
    quick = read(content)
    monkeypatch.setattr(native, "FEWEST_LINES", 10**9)
    slow = read(content)
    pd.testing.assert_frame_equal(quick.to_frame(), slow.to_frame())
    assert (said(quick.notes), quick.ends, quick.reading) == (said(slow.notes), slow.ends, slow.reading)
