"""What the commands leave behind: whole files, and errors of one line."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from tqdm import tqdm


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose contents replace their namesakes in `folder` on success."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".vfss-", dir=folder) as temporary:
        stage, replaced = (Path(mkdtemp(dir=temporary)) for _ in range(2))
        yield stage
        for path in list(stage.iterdir()):
            target = folder / path.name
            if path.is_dir() and target.is_dir():
                target.rename(replaced / path.name)
            path.replace(target)


def write_json(path: Path, content: object) -> None:
    """Write readable UTF-8. The undecodable bytes of a file's name become JSON escapes."""
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", "utf-8", "backslashreplace")


def print_line(text: str) -> None:
    """Print above any progress bar, whatever the terminal's encoding."""
    encoding = sys.stdout.encoding
    tqdm.write(text.encode(encoding, "backslashreplace").decode(encoding))


def print_error(error: object) -> None:
    """Print one line on standard error, above any progress bar."""
    tqdm.write(f"vfss: {' '.join(str(error).splitlines())}", sys.stderr)
