"""What a host can set, through environment variables named FITBOARD_*."""

import os
from typing import Annotated

from pydantic import Field, ValidationError
from pydantic.dataclasses import dataclass

from .notes import InputError, first_problem

MEGABYTE = 1024 * 1024
Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(gt=0)]


@dataclass(frozen=True)
class Settings:
    max_upload_mb: Positive = 200
    max_unpacked_mb: Positive = 500
    max_columns: Count = 2000
    max_terms: Count = 2000
    max_cells: Count = 100_000_000
    cache_mb: Positive = 1024
    uploads_mb: Positive = 1024
    catalog: str = ""
    store: str = ""
    store_mb: Positive = 2048
    share_days: Positive = 30
    shares_per_visitor: Count = 20
    workspace_days: Annotated[float, Field(ge=0)] = 1
    workspace_mb: Positive = 400
    all_workspaces_mb: Positive = 4096
    visitor_header: str = ""


def settings() -> Settings:
    given = {name: os.environ.get(f"FITBOARD_{name.upper()}") for name in Settings.__annotations__}
    try:
        return Settings(**{name: value for name, value in given.items() if value})  # type: ignore[arg-type]
    except ValidationError as error:
        raise InputError(f"A FITBOARD_ setting is not valid ({first_problem(error)}).") from error
