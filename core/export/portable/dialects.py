"""How the databases differ."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    """In a pattern, {0} is a column.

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
        is_run_in_tests=True,
    ),
    "duckdb": Dialect(
        "DuckDB",
        "duckdb",
        "DOUBLE",
        "NULLIF(TRY_CAST({0} AS DOUBLE), 'NaN')",
        "(EPOCH(CAST({0} AS TIMESTAMP)) / 86400e0)",
        "CAST({0} AS TEXT)",
        without="EXCLUDE",
        is_run_in_tests=True,
    ),
    "postgres": Dialect(
        "PostgreSQL",
        "postgres",
        "DOUBLE PRECISION",
        "NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
        "(DATE_PART('epoch', CAST({0} AS TIMESTAMP)) / 86400e0)",
        "CAST({0} AS TEXT)",
        join="CROSS JOIN LATERAL ({0}\nOFFSET 0)",  # or the planner would write each step out at every use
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
    ),
    "snowflake": Dialect(
        "Snowflake",
        "snowflake",
        "DOUBLE",
        "CAST({0} AS DOUBLE)",
        "(CAST(DATE_PART(EPOCH_MILLISECOND, CAST({0} AS TIMESTAMP)) AS DOUBLE) / 86400000e0)",
        "CAST({0} AS TEXT)",
        without="EXCLUDE",
    ),
    "sqlserver": Dialect(
        "SQL Server 2022",
        "tsql",
        "FLOAT",
        "CAST({0} AS FLOAT)",
        "(DATEDIFF_BIG(MILLISECOND, '19700101', CAST({0} AS DATETIME2)) / 86400000e0)",
        "CAST({0} AS NVARCHAR(4000))",
        join="CROSS APPLY ({0})",
        log="LOG",
    ),
}
_OTHER_NAMES = {"postgresql": "postgres", "tsql": "sqlserver", "mssql": "sqlserver"}


def dialect_name(typed: str) -> str:
    name = "".join(filter(str.isalnum, typed.lower()))
    return _OTHER_NAMES.get(name, name)
