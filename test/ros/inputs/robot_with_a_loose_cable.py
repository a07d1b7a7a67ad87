"""The robot's half of test_remote.py, which runs it in a network namespace of its own."""

import subprocess

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from skimage import data

from vfss_ros.decoding import image_to_array
from vfss_ros.ros.testing.listener import Listener
from vfss_ros.ros.testing.player import Player, camera_frames
from vfss_ros.ros.testing.process import client_node, node_process, spin_until


def set_cable(state):
    far_end = ["ip", "-n", "workstation", "link", "set", "cable", state]
    subprocess.run(far_end, check=True)


def main(client):
    listener, reports = Listener(client, ["mask", "classes"]), []
    client.create_subscription(DiagnosticArray, "/diagnostics", reports.append, 10)

    def shown():
        if len(listener.latest) < 2:
            return set()
        ids = np.unique(image_to_array(listener.latest["mask"]))
        return {found.name for found in listener.latest["classes"].classes if found.id in ids}

    def play(image):
        return Player(client, "image", camera_frames([image[::2, ::2]]), rate=5)

    def expect(condition, what):
        spin_until(client, condition, what, timeout=120)
        print(what, flush=True)

    garage = data.stereo_motorcycle()[0]
    camera = play(garage)
    expect(lambda: "motorcycle" in shown(), "named")

    set_cable("down")
    camera.close()
    reports.clear()
    camera = play(data.chelsea())
    expect(lambda: reports and "link to the remote" in reports[-1].status[0].message, "link down")
    assert "cat" not in shown()
    camera.close()
    camera = play(garage[:, ::-1])
    listener.latest.pop("mask")
    expect(lambda: "motorcycle" in shown() and listener.latest["mask"].width > 300, "masks go on")

    set_cable("up")
    camera.close()
    play(data.chelsea())
    expect(lambda: "cat" in shown() and "link" not in reports[-1].status[0].message, "recovered")


if __name__ == "__main__":
    with client_node("robot") as node, node_process("-p", "remote_tagger:=true"):
        main(node)
