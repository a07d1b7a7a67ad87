"""Pan across a photo of a garage, play that through the node, and show what it found."""

import sys
from pathlib import Path

import numpy as np
from sensor_msgs.msg import Image
from skimage.data import stereo_motorcycle

from vfss_ros.errors import VfssError
from vfss_ros.ros.rig import (
    Listener,
    Player,
    camera_frames,
    client_node,
    node_process,
    spin_for,
    spin_until,
)

SECONDS = 8


def sample_frames(count: int = 120) -> list[Image]:
    """Return 640x480 views that sweep across the photo and back, so that they loop smoothly."""
    photo = stereo_motorcycle()[0]
    sweep = np.sin(np.linspace(0, np.pi, count, endpoint=False)) ** 2
    lefts = np.rint(sweep * (photo.shape[1] - 640)).astype(int)
    views = (photo[10:490, left : left + 640] for left in lefts)
    return camera_frames(views)


def run_demo(overlay_path: Path) -> None:
    """Print the names and the speed, and save the last overlay as a JPEG."""
    topics = ("mask", "classes", "overlay/compressed")
    with client_node("demo") as node, node_process() as process:
        listener = Listener(node, topics)
        Player(node, "image", sample_frames())

        def has_answered() -> bool:
            if process.poll() is not None:
                raise VfssError("the node has stopped; its message is above")
            return len(listener.ages) > 1 and len(listener.latest) == len(topics)

        spin_until(node, has_answered, "a mask", timeout=600)
        spin_for(node, SECONDS)

    overlay_path.parent.mkdir(parents=True, exist_ok=True)
    overlay_path.write_bytes(listener.latest["overlay/compressed"].data)
    print("\n id  score  name")
    for found in listener.latest["classes"].classes:
        finer = f" ({found.fine_name})" if found.fine_name else ""
        print(f"{found.id:3}  {found.score:5.2f}  {found.name}{finer}")
    timing = listener.timing()
    print(
        f"\n{timing.rate:.1f} masks a second, {1000 * timing.median_age:.0f} ms old, "
        f"the first after {timing.first_mask:.1f} s.\nThe overlay is in {overlay_path}"
    )


if __name__ == "__main__":
    try:
        run_demo(Path(sys.argv[1]))
    except VfssError as error:
        sys.exit(f"demo: {error}")
