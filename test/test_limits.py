"""Input past a limit is refused before room is made for it."""

import struct
import subprocess
import sys
import zlib

import pytest

CAPPED = """
import resource, sys
from pathlib import Path
from types import SimpleNamespace as Message
import numpy as np, psutil
from vfss_ros import decoding
from vfss_ros.errors import VfssError
from vfss_ros.recordings.photos import read_image
from vfss_ros.images.arrays import check_image
from vfss_ros.settings import Settings
from vfss_ros.lexicon.entries import read_lexicon
from vfss_ros.vocabulary.store import load_vocabulary

cap = psutil.Process().memory_info().vms + (200 << 20)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for attempt in sys.argv[1:]:
    try:
        eval(attempt)
        print("taken")
    except VfssError as error:
        print(error)
"""
ATTEMPTS = {
    "read_image(Path('bomb.png'))": "12000x12000 is over the limit",
    "decoding.message_to_rgb(Message(format='', data=Path('bomb.png').read_bytes()))": "is over",
    "decoding.message_to_depth(Message(format='', data=Path('bomb.png').read_bytes()))": "is over",
    "decoding.message_to_rgb(Message(encoding='mono8', width=2**31, height=9, step=1))": "is over",
    "check_image(np.broadcast_to(np.uint8(0), (1, 70_000, 3)))": "65,500 a side",
    "Settings(pins=['x' * 10**7])": "1 to 200 characters",
    "Settings(classes=['x'] * 10**6)": "at most 1023",
    "read_lexicon(Path('huge'))": "huge",
    "load_vocabulary(Path('huge'))": "at most 128 MB",
}


def png(side):
    """A small, valid grey image that unpacks to 144 MB, and to 432 MB as RGB."""

    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes(side * (side + 1)), 1))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "bomb.png").write_bytes(png(12_000))
    with (folder / "huge").open("wb") as sparse:
        sparse.truncate(4 << 30)
    command = [sys.executable, "-c", CAPPED, *ATTEMPTS]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return dict(zip(ATTEMPTS, done.stdout.splitlines(), strict=True))


@pytest.mark.parametrize(("attempt", "cause"), ATTEMPTS.items())
def test_too_much_is_refused_within_200_megabytes(refusals, attempt, cause):
    assert cause in refusals[attempt]
