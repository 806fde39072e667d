"""How the databases differ."""

from dataclasses import dataclass
from typing import Literal

_HAS_OFFSET = r"':\d\d(\.\d+)? ?(Z|[+-]\d)'"


@dataclass(frozen=True)
class Dialect:
    """In a pattern, {0} is a column, and {zone} with {shift} is the time zone of the training rows.

    The steps must not show in the result. `join` adds them beside the table, where they are simply not
    selected. Without it they are added to the table one stage at a time, and `without` takes them off again;
    and with neither, the results are joined back by row number.
    """

    title: str
    sqlglot: str
    double: str
    number: str
    days: str
    text: str
    join: str = ""
    without: str = ""
    least: tuple[str, str] = ("LEAST", "GREATEST")
    log: str = "LN"
    character: str = "CHR"
    # How it treats a name that was not quoted when the table was made. BigQuery allows only such names.
    names: Literal["any case", "lower", "upper", "plain"] = "any case"
    is_run_in_tests: bool = False


DIALECTS = {
    "sqlite": Dialect(
        "SQLite 3.35",
        "sqlite",
        "REAL",
        "CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END",  # a cast alone makes 0 of any text
        "(JULIANDAY({0}) - 2440587.5)",
        "CAST({0} AS TEXT)",
        least=("MIN", "MAX"),
        character="CHAR",
        is_run_in_tests=True,
    ),
    "duckdb": Dialect(
        "DuckDB",
        "duckdb",
        "DOUBLE",
        "NULLIF(TRY_CAST({0} AS DOUBLE), 'NaN')",
        f"(EPOCH(CASE WHEN REGEXP_MATCHES(CAST({{0}} AS TEXT), {_HAS_OFFSET}) "
        "THEN TIMEZONE({zone}, CAST({0} AS TIMESTAMPTZ)){shift} ELSE CAST({0} AS TIMESTAMP) END) / 86400e0)",
        "CAST({0} AS TEXT)",
        without="EXCLUDE",
        is_run_in_tests=True,
    ),
    "postgres": Dialect(
        "PostgreSQL",
        "postgres",
        "DOUBLE PRECISION",
        "NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
        f"(DATE_PART('epoch', CASE WHEN TO_JSONB({{0}}) #>> '{{{{}}}}' ~ {_HAS_OFFSET} "
        "THEN TIMEZONE({zone}, CAST({0} AS TIMESTAMPTZ)){shift} ELSE CAST({0} AS TIMESTAMP) END) / 86400e0)",
        "CAST({0} AS TEXT)",
        join="CROSS JOIN LATERAL ({0}\nOFFSET 0)",  # or the planner would write each step out at every use
        names="lower",
        is_run_in_tests=True,
    ),
    "bigquery": Dialect(
        "BigQuery",
        "bigquery",
        "FLOAT64",
        "CAST({0} AS FLOAT64)",
        "(UNIX_MILLIS(CAST({0} AS TIMESTAMP)) / 86400000e0)",
        "CAST({0} AS STRING)",
        without="EXCEPT",
        names="plain",
    ),
    "snowflake": Dialect(
        "Snowflake",
        "snowflake",
        "DOUBLE",
        "CAST({0} AS DOUBLE)",
        "(CAST(DATE_PART(EPOCH_MILLISECOND, {0}) AS DOUBLE) / 86400000e0)",
        "CAST({0} AS TEXT)",
        names="upper",
        without="EXCLUDE",
    ),
    "sqlserver": Dialect(
        "SQL Server 2022",
        "tsql",
        "FLOAT",
        "CAST({0} AS FLOAT)",
        "(DATEDIFF_BIG(MILLISECOND, '19700101', CAST({0} AS DATETIMEOFFSET)) / 86400000e0)",
        "CAST({0} AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2",  # or AA would equal Aa
        character="NCHAR",
        join="CROSS APPLY ({0})",
        log="LOG",
    ),
}
_OTHER_NAMES = {"postgresql": "postgres", "tsql": "sqlserver", "mssql": "sqlserver"}


def dialect_name(typed: str) -> str:
    name = "".join(filter(str.isalnum, typed.lower()))
    return _OTHER_NAMES.get(name, name)
