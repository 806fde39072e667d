"""Runs a model's exports in the programs that they are for. Each gives a frame of what it added."""

import io
import os
import pwd
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import psycopg
from numpy.testing import assert_allclose
from psycopg import sql as quoting

from tests.services import free_port, program


def assert_same(theirs, ours):
    """An export has every column of ours, but for intervals that need the covariance."""
    optional = [name for name in ours if name.endswith(("lower", "upper"))]
    assert [name for name in ours if name not in theirs and name not in optional] == []
    for name in (name for name in ours if name in theirs):
        if pd.api.types.is_numeric_dtype(ours[name]):
            assert_allclose(theirs[name].astype(float), ours[name], rtol=1e-9, atol=1e-15, err_msg=name)
        else:
            assert theirs[name].tolist() == ours[name].tolist()


def _cells(frame):
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def _added(cursor, frame):
    found = pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])
    assert list(found)[: frame.shape[1] + 1] == ["place", *frame]
    return found.sort_values("place").iloc[:, frame.shape[1] + 1 :]


def _placed(frame):
    return frame.reset_index(drop=True).rename_axis("place").reset_index()


def in_sqlite(query, frame):
    with closing(sqlite3.connect(":memory:")) as database:
        _placed(frame).to_sql("data", database, index=False)
        return _added(database.execute(query), frame)


def in_duckdb(query, frame):
    offline = {"autoinstall_known_extensions": False, "enable_external_access": False, "threads": 1}
    with duckdb.connect(config=offline) as database:
        database.register("data", _placed(frame))
        return _added(database.execute(query), frame)


def in_postgres(query, frame, database):
    types = {"f": "double precision", "i": "bigint", "b": "boolean", "M": "timestamp"}
    placed = _placed(frame)
    columns = (
        f"{quoting.Identifier(name).as_string()} {types.get(placed[name].dtype.kind, 'text')}"
        + "tz" * bool(getattr(placed[name].dtype, "tz", None))
        for name in placed
    )
    with database.transaction(force_rollback=True), database.cursor() as cursor:
        cursor.execute(f"CREATE TABLE data ({', '.join(columns)})")
        with cursor.copy("COPY data FROM STDIN") as copy:
            for row in _cells(placed):
                copy.write_row(row)
        return _added(cursor.execute(query), frame)


@contextmanager
def postgres():
    """Yields a connection to a server of our own. It refuses to run as root."""
    initdb = program("initdb", *map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")))
    user, port = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, user or -1, -1)
        quietly = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        options = ["--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run([initdb, *options, folder], check=True, **quietly)
        command = [
            Path(initdb).with_name("postgres"),
            "-D",
            folder,
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            "",
        ]
        with subprocess.Popen(command, **quietly) as server:
            try:
                with _connected(port, server) as database:
                    yield database
            finally:
                server.terminate()


def _connected(port, server):
    while True:
        try:
            return psycopg.connect(
                host="127.0.0.1", port=port, user="test", dbname="postgres", autocommit=True
            )
        except psycopg.OperationalError:
            assert server.poll() is None, "PostgreSQL did not start"
            time.sleep(0.1)


def in_python(source, frame, folder):
    """-S keeps every installed package out of reach."""
    (folder / "model.py").write_bytes(source)
    frame.to_csv(folder / "new.csv", index=False)
    subprocess.run([sys.executable, "-I", "-S", "model.py", "new.csv", "out.csv"], cwd=folder, check=True)
    found = pd.read_csv(folder / "out.csv", keep_default_na=False)
    return found.iloc[:, frame.shape[1] :]


def pasted(content, frame):
    book = openpyxl.load_workbook(io.BytesIO(content))
    sheet = book["Predict"]
    for heading in (cell for cell in sheet[1] if cell.value in frame):
        for row, (value,) in enumerate(_cells(frame[[heading.value]]), start=2):
            cell = sheet.cell(row, heading.column)
            cell.value = value
            cell.data_type = "s" if isinstance(value, str) else cell.data_type
    book.save(filled := io.BytesIO())
    return filled.getvalue()


def in_libreoffice(workbooks, folder):
    """Their first sheets. It is slow to start, so it gets them all at once."""
    names = [f"{at}.xlsx" for at in range(len(workbooks))]
    for name, content in zip(names, workbooks, strict=True):
        (folder / name).write_bytes(content)
    own_profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [
        program("soffice"),
        own_profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        "out",
        *names,
    ]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return [pd.read_excel(folder / "out" / name, engine="calamine") for name in names]
