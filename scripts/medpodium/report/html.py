"""Filling in the templates. All text is escaped, unless it is marked as markup."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from medpodium.io.folders import whole_file
from medpodium.report.words import listing, plural

_LONGEST_WHOLE = 16


def write_page(template: str, path: Path, **content: object) -> None:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"plural": plural, "listing": listing}
    environment.filters["breakable"] = _breakable
    write_text(environment.get_template(template).render(content), path)


def _breakable(name: str) -> Markup:
    """Let a long name wrap after its underscores."""
    return Markup("<wbr>").join(re.split("(?<=_)", name) if len(name) > _LONGEST_WHOLE else [name])


def write_text(text: str, path: Path) -> None:
    with whole_file(path) as draft:
        # A team's file may have a name that is not UTF-8.
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
