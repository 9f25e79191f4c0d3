"""Rewrites the settings tables in the docs from the settings themselves.

A table stands between `<!-- settings: dotted.path.Class -->` and `<!-- end -->`. Further classes
after a `+` add their settings, and those after a `-` name settings to leave out.
"""

import json
import pkgutil
import re
import sys
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from radar_despeckle.settings import parameters_of

DOCS = Path(__file__).parents[1] / "docs"
_TABLE = re.compile(r"(<!-- settings: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def allowed(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    return ", ".join(
        f"{sign} {getattr(rule, name):g}"
        for rule in field.metadata
        for name, sign in _BOUNDS.items()
        if hasattr(rule, name)
    )


def table(classes: str) -> str:
    fields, *others = (
        parameters_of(*map(pkgutil.resolve_name, part.split(" + ")))
        for part in classes.split(" - ")
    )
    rows = [
        f"| `{name}` | `{json.dumps(field.default)}` | {allowed(field)} | {field.description} |\n"
        for name, field in fields.items()
        if not any(name in other for other in others)
    ]
    return "| Setting | Default | Range | Meaning |\n|---|---|---|---|\n" + "".join(rows)


def updated(page: str) -> str:
    return _TABLE.sub(lambda match: match[1] + table(match[2]) + match[3], page)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or DOCS.glob("*.md")):
        path.write_text(updated(path.read_text()))
