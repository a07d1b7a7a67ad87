"""What the commands leave behind: JSON, and lines of text."""

import json
import sys
from pathlib import Path

from tqdm import tqdm


def write_json(path: Path, content: object) -> None:
    """Write readable UTF-8. The undecodable bytes of a file's name become JSON escapes."""
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", "utf-8", "backslashreplace")


def print_line(text: str) -> None:
    """Print above any progress bar."""
    tqdm.write(text)


def print_error(error: object) -> None:
    """Print one line on standard error, above any progress bar."""
    tqdm.write(f"vfss: {' '.join(str(error).splitlines())}", sys.stderr)
