import re
import subprocess
import sys

import numpy as np
from PIL import Image


def test_the_demo_prints_names_and_saves_an_overlay_and_a_cloud(tmp_path):
    overlay = tmp_path / "new folder" / "demo.jpg"
    command = [sys.executable, "-m", "vfss_ros.ros.testing.demo", overlay]
    printed = subprocess.check_output(command, text=True, timeout=180)
    assert re.search(r"2\.\d m  motor(cycle|bike)", printed)
    assert Image.open(overlay).size == (640, 480)
    cloud = np.asarray(Image.open(overlay.with_name("demo-cloud.png")).convert("RGB"))
    assert np.any(cloud != cloud[0, 0], axis=2).mean() > 0.3
