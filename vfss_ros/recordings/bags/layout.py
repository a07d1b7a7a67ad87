"""Which files make up a bag. `metadata.yaml` may be missing, empty or out of date."""

import re
from pathlib import Path

import yaml

_FILE = re.compile(r"(.*?)(?:_(\d+))?\.(?:mcap|db3)(?:\.zstd)?", re.IGNORECASE | re.DOTALL)
_SIDE_FILE = re.compile(r"metadata\.yaml|.*\.db3-(wal|shm|journal)")


def is_ros1(path: Path) -> bool:
    """Tell by its name whether `path` is a ROS 1 bag."""
    return path.name.lower().endswith((".bag", ".bag.active"))


def is_bag(path: Path) -> bool:
    """Tell whether `path` is a bag's file, or the folder of a ROS 2 bag."""
    return bool(bag_files(path) if path.is_dir() else is_ros1(path) or _FILE.fullmatch(path.name))


def is_side_file(path: Path) -> bool:
    """Tell whether `path` is one that a recorder leaves beside the messages."""
    return bool(_SIDE_FILE.fullmatch(path.name))


def bag_files(folder: Path) -> list[Path]:
    """Return the files of the bag that `folder` is, in order, also those that it should have."""
    found = {path.name for path in folder.iterdir() if path.is_file() and path.name[0] != "."}
    parts = {name: _split(name) for name in found if _FILE.fullmatch(name)}
    listed = _listed(folder) if parts else []
    bags = {bag for bag, _ in parts.values()}
    if named := bags & {_split(name)[0] for name in listed}:
        # The compressor deletes a file once its copy is whole.
        present = {name.removesuffix(".zstd") for name in parts}
        parts |= {n: _split(n) for n in listed if n.removesuffix(".zstd") not in present}
        parts = {name: part for name, part in parts.items() if part[0] in named or name in listed}
    elif len(bags) != 1 or not ("metadata.yaml" in found or (*bags, 0) in parts.values()):
        return []
    names = [n for n in parts if not (n.endswith(".zstd") and n.removesuffix(".zstd") in parts)]
    return [folder / name for name in sorted(names, key=parts.__getitem__)]


def _split(name: str) -> tuple[str, int]:
    """Return the name of the bag, and the number of the file."""
    match = _FILE.fullmatch(name)
    return (match[1], int(match[2] or -1)) if match else (name, -1)


def _listed(folder: Path) -> list[str]:
    try:
        metadata = yaml.safe_load((folder / "metadata.yaml").read_bytes())
        names = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        return [Path(name).name for name in names]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return []
