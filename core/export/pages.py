"""HTML from the templates in this folder. Autoescape keeps users' text as text."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def rendered(template: str, **values: Any) -> str:
    loader = FileSystemLoader(Path(__file__).parent)
    return (
        Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
        .get_template(template)
        .render(values)
    )
