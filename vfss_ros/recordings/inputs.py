"""Which files in a folder are photos, videos and bags."""

from functools import cache
from pathlib import Path

from vfss_ros.recordings.bags.layout import bag_files, is_bag, is_side_file
from vfss_ros.recordings.photos import IMAGE_SUFFIXES, list_files
from vfss_ros.recordings.results import is_result, read_origin
from vfss_ros.recordings.videos import is_video

# Any file may be a video. With one of these suffixes, it is an error if it is not.
_MUST_BE_VIDEO = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"}


def expand(given: Path) -> tuple[list[Path], list[Path]]:
    """Return the inputs in a folder, or else `given`, and the files that were passed over."""
    inputs, others = dict[Path, None](), []
    origins, bags = cache(read_origin), cache(lambda folder: set(bag_files(folder)))
    for path in list_files(given):
        if is_result(path, origins):
            continue
        if is_bag(path):
            parts = bags(path.parent)
            inputs[path.parent if {path, path.with_suffix("")} & parts else path] = None
        elif path.suffix.lower() in IMAGE_SUFFIXES or is_meant_as_video(path):
            inputs[path] = None
        elif not (is_side_file(path) and bags(path.parent)):
            others.append(path)
    return list(inputs) or [given], others


def is_meant_as_video(path: Path) -> bool:
    """Tell whether `path` is a video, or is named as one."""
    suffix = path.suffix.lower()
    is_unknown = suffix not in IMAGE_SUFFIXES and path.is_file()
    return suffix in _MUST_BE_VIDEO or (is_unknown and is_video(path))
