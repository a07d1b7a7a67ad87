"""The tagger as a node of its own, in another network namespace, behind a cable that is pulled."""

import os
import subprocess
import sys
from collections import deque
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from ament_index_python import get_package_prefix
from vfss_ros.msg import Tag, Tags

from vfss_ros.decoding import message_to_rgb
from vfss_ros.ros.inputs.remote_tagger import MAX_TAGS, RemoteTagger, message_to_tags

# Two new namespaces whose only link is each other. Shared memory would cross it, so each has its
# own. Every process ends with the PID namespace.
TWO_MACHINES = """
set -e
mount -t tmpfs tmpfs /dev/shm; mount -t tmpfs tmpfs /run
ip netns add workstation
ip link add cable type veth peer name cable netns workstation
for machine in "1" "2 -n workstation"; do
  set -- $machine
  ip ${@:2} address add 10.77.0.$1/24 dev cable
  ip ${@:2} link set lo up
  ip ${@:2} link set cable up
done
# Fast DDS uses only the interfaces that have a carrier when it starts.
until [[ $(ip link show cable) == *"state UP"* && $(ip -n workstation link) == *"state UP"* ]]; do
  sleep 0.1
done
ip netns exec workstation sh -c 'mount -t tmpfs tmpfs /dev/shm && exec "$TAGGER"' &
"$PYTHON" "$ROBOT"
"""


def test_masks_go_on_while_the_link_is_down_and_new_names_come_when_it_is_back():
    environment = os.environ | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
        "TAGGER": f"{get_package_prefix('vfss_ros')}/lib/vfss_ros/tagger_node",
        "PYTHON": sys.executable,
        "ROBOT": str(Path(__file__).with_name("robot_with_a_loose_cable.py")),
    }
    unshare = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--kill-child"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("this system allows no namespaces")
    command = [*unshare, "--mount-proc", "bash", "-c", TWO_MACHINES]
    robot = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=400, check=False
    )
    assert robot.returncode == 0, robot.stderr
    assert robot.stdout.splitlines() == ["named", "link down", "masks go on", "recovered"]


def test_whatever_another_program_sends_only_names_come_of_it():
    sent = [("  Red\tBox ", "\x07", 0.5), ("", "", 1.0), ("Dog", "Husky", float("nan"))]
    sent += [("dog", "", 1.0), ("x" * 999, "", 1.0), ("cup", " ", 7.0)]
    sent += [(f"thing {number}", "", 1.0) for number in range(1000)]
    tags = message_to_tags(Tags(tags=[Tag(name=n, fine_name=f, score=s) for n, f, s in sent]))
    assert [(t.name, t.fine_name, t.score) for t in tags[:2]] == [
        ("dog", "husky", 0),
        ("cup", "", 1),
    ]
    assert len(tags) <= MAX_TAGS


def test_two_callers_each_get_the_answer_to_their_own_image():
    def answer(keyframe):
        level = message_to_rgb(keyframe).mean()
        unanswered.append(Tags(header=keyframe.header, tags=[Tag(name=f"{level:.0f}")]))

    def ask(level):
        view = SimpleNamespace(size_wh=(8, 8), image=np.full((8, 8, 3), level, np.uint8))
        return tagger.tag(view)[0].name

    unanswered, node = deque(maxlen=1), Mock()  # Like the real one, it keeps only the newest.
    node.create_publisher.return_value.publish = answer
    tagger = RemoteTagger(node)
    hear = node.create_subscription.call_args.args[2]
    hear(Tags())
    with ThreadPoolExecutor(4) as threads:
        calls = [threads.submit(ask, level) for level in range(0, 200, 25)]
        while wait(calls, timeout=0.02).not_done:
            hear(unanswered[0] if unanswered else Tags())
    assert [call.result() for call in calls] == [str(level) for level in range(0, 200, 25)]
