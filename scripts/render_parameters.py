"""Write the parameter file, and the parameter table of the docs, from the declarations."""

import json
import re
import textwrap
from pathlib import Path
from typing import Any

from vfss_ros.ros.settings import NodeSettings, allowed_values, to_parameter_value

ROOT = Path(__file__).resolve().parents[1]
TABLE_HEAD = "| Parameter | Default | Values | Live | Meaning |\n|---|---|---|---|---|\n"
FILE_HEAD = """\
# Every parameter at its default. Copy this file, edit the copy, and pass it as params_file:=...
# Those marked "live" also change while the node runs. `make docs` writes this file.
/**:
  ros__parameters:
"""


def render() -> dict[Path, str]:
    """Return what each file should hold."""
    schemas = NodeSettings.schemas()
    rows = "".join(_to_row(name, schema) for name, schema in schemas.items())
    entries = "\n".join(_to_entry(name, schema) for name, schema in schemas.items())
    manual = ROOT / "docs" / "node.md"
    before, after = re.split(re.escape(TABLE_HEAD) + r"(?:\|.*\n)*", manual.read_text())
    return {
        manual: before + TABLE_HEAD + rows + after,
        ROOT / "config" / "vfss.yaml": FILE_HEAD + textwrap.indent(entries, "    "),
    }


def _default(schema: dict[str, Any]) -> str:
    return json.dumps(to_parameter_value(schema["default"]))


def _to_row(name: str, schema: dict[str, Any]) -> str:
    live = "" if schema["frozen"] else "yes"
    cells = (f"`{name}`", f"`{_default(schema)}`", allowed_values(schema), live)
    return f"| {' | '.join(cells)} | {schema['description']} |\n"


def _to_entry(name: str, schema: dict[str, Any]) -> str:
    comment = textwrap.indent(textwrap.fill(schema["description"], 94), "# ")
    live = "" if schema["frozen"] else "; live"
    return f"{comment}\n{name}: {_default(schema)}  # {allowed_values(schema)}{live}\n"


if __name__ == "__main__":
    for path, text in render().items():
        path.write_text(text)
