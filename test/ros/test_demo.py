import subprocess
import sys

from PIL import Image


def test_the_demo_prints_names_and_saves_an_overlay(tmp_path):
    overlay = tmp_path / "new folder" / "demo.jpg"
    command = [sys.executable, "-m", "vfss_ros.ros.demo", overlay]
    printed = subprocess.check_output(command, text=True, timeout=180)
    assert "motorcycle" in printed or "motorbike" in printed
    assert Image.open(overlay).size == (640, 480)
