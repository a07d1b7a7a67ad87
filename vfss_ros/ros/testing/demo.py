"""Pan across a stereo photo of a garage, play that through the node, and show what it found."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from skimage.data import stereo_motorcycle

from vfss_ros.errors import VfssError
from vfss_ros.ros.conversions.clouds import cloud_to_array
from vfss_ros.ros.testing.cloud_plot import draw_cloud
from vfss_ros.ros.testing.player import Player, camera_frames, depth_frames, info_frames
from vfss_ros.ros.testing.process import spin_for
from vfss_ros.ros.testing.running_node import RunningNode, start_node
from vfss_ros.spatial.lens import Lens

SECONDS = 8
TOPICS = ("mask", "classes", "overlay/compressed", "cloud", "markers", "regions")

# The photo's calibration, from scikit-image: pixels, and metres between the two cameras.
FOCAL, CENTRE_X, CENTRE_Y, DISPARITY_OFFSET, BASELINE = 994.978, 311.193, 254.877, 31.086, 0.193001


def play_sample(node: RunningNode, count: int = 120) -> Player:
    """Loop 640x480 views that sweep across the photo and back, with depth and calibration."""
    photo, _, disparity = stereo_motorcycle()
    metres = (FOCAL * BASELINE / (disparity + DISPARITY_OFFSET)).astype(np.float32)
    sweep = np.sin(np.linspace(0, np.pi, count, endpoint=False)) ** 2
    top, lefts = 10, np.rint(sweep * (photo.shape[1] - 640)).astype(int).tolist()
    views = [np.s_[top : top + 480, left : left + 640] for left in lefts]
    lenses = [Lens((640, 480), (FOCAL, FOCAL), (CENTRE_X - left, CENTRE_Y - top)) for left in lefts]
    beside = {
        "depth": depth_frames(metres[view] for view in views),
        "camera_info": info_frames(lenses),
    }
    return node.play(camera_frames(photo[view] for view in views), beside)


def run_demo(overlay_path: Path) -> None:
    """Print the names and the speed. Save the last overlay as a JPEG, and the cloud beside it."""
    with start_node("demo") as node:
        heard = (listener := node.listen(TOPICS)).latest
        play_sample(node)
        node.wait_for(lambda: len(heard) == len(TOPICS), "a mask and a cloud")
        spin_for(node.client, SECONDS)

    cloud_path = overlay_path.with_name(f"{overlay_path.stem}-cloud.png")
    overlay_path.parent.mkdir(parents=True, exist_ok=True)
    overlay_path.write_bytes(heard["overlay/compressed"].data)
    _save_cloud(heard["cloud"], heard["markers"], cloud_path)
    _print_names(heard["classes"], heard["regions"])
    rate, age = 1 / np.diff(listener.arrivals).mean(), np.median(listener.ages)
    print(
        f"\n{rate:.1f} masks a second, {1000 * age:.0f} ms old, "
        f"the first after {listener.arrivals[0]:.1f} s.\n"
        f"The overlay is in {overlay_path}, and the cloud in {cloud_path}"
    )


def _save_cloud(cloud: Any, markers: Any, path: Path) -> None:
    records = cloud_to_array(cloud).ravel()
    points = structured_to_unstructured(records[["x", "y", "z"]])
    rgb = records["rgb"].copy().view(np.uint8).reshape(-1, 4)[:, 2::-1]
    places = ((each.text, each.pose.position) for each in markers.markers if each.text)
    draw_cloud(points, rgb, ((name, (at.x, at.y, at.z)) for name, at in places)).savefig(path)


def _print_names(classes: Any, regions: Any) -> None:
    largest = {each.id: each for each in reversed(regions.regions) if each.has_position}
    print("\n id  score  ahead  name")
    for found in classes.classes:
        ahead = f"{largest[found.id].centre.z:.1f} m" if found.id in largest else ""
        finer = f" ({found.fine_name})" if found.fine_name else ""
        print(f"{found.id:3}  {found.score:5.2f}  {ahead:>5}  {found.name}{finer}")


if __name__ == "__main__":
    try:
        run_demo(Path(sys.argv[1]))
    except VfssError as error:
        sys.exit(f"demo: {error}")
