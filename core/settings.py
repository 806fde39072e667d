"""What a host can set, through environment variables named FITBOARD_*."""

from functools import cache

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from .notes import InputError, first_problem

MEGABYTE = 1024 * 1024


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FITBOARD_", env_ignore_empty=True, frozen=True)

    max_upload_mb: PositiveFloat = 200
    max_unpacked_mb: PositiveFloat = 500
    max_columns: PositiveInt = 2000
    max_terms: PositiveInt = 2000
    max_cells: PositiveInt = 100_000_000
    cache_mb: PositiveFloat = 1024
    uploads_mb: PositiveFloat = 1024
    catalog: str = ""
    scheduler: str = ""
    store: str = ""
    store_mb: PositiveFloat = 2048
    share_days: PositiveFloat = 30
    shares_per_visitor: PositiveInt = 20
    workspace_days: NonNegativeFloat = 60
    workspace_mb: PositiveFloat = 400
    all_workspaces_mb: PositiveFloat = 4096
    visitor_header: str = ""


@cache
def settings() -> Settings:
    """Read once. Nothing may call this on import: Streamlit puts its secrets into the environment later."""
    try:
        return Settings()
    except ValidationError as error:
        raise InputError(f"A FITBOARD_ setting is not valid ({first_problem(error)}).") from error
