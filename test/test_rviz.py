from pathlib import Path

import yaml

CONFIG = yaml.safe_load((Path(__file__).parents[1] / "config/vfss.rviz").read_text())


def test_both_docks_are_shown():
    geometry = CONFIG["Window Geometry"]
    assert (geometry["Hide Left Dock"], geometry["Hide Right Dock"]) == (False, False)


def test_the_overlay_and_the_confidence_are_shown():
    displays = CONFIG["Visualization Manager"]["Displays"]
    images = [each for each in displays if each["Class"] == "rviz_default_plugins/Image"]
    shown = {each["Topic"]["Value"]: each["Enabled"] for each in images}
    assert shown == {"vfss/overlay": True, "vfss/confidence": True}
