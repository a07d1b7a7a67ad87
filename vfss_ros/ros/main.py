"""A node's process: start, spin, and a quiet exit. Imports come late, to be covered by that."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pkgutil import resolve_name
from queue import SimpleQueue

from vfss_ros.errors import VfssError, explain
from vfss_ros.ros.memory import reuse_frame_buffers

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
GRACE = 3.0  # seconds that work in hand may take, after a signal
MAIN_THREAD: SimpleQueue[Callable[[], object]] = SimpleQueue()
"""Jobs that take long, which a signal can interrupt there while the executor goes on."""


def main(node_class: str) -> int:
    """Run the node `module:Class` until a signal stops it, and return the exit code."""
    reuse_frame_buffers()
    for number in STOP_SIGNALS:
        signal.signal(number, _interrupt)
    try:
        with suppress(KeyboardInterrupt):
            _run(node_class)
    except (VfssError, ImportError, RuntimeError) as error:
        # An extension module that is interrupted while it loads reports that as its own failure.
        if signal.getsignal(signal.SIGINT) is _interrupt:
            print(f"vfss: {explain(error)}", file=sys.stderr)
            return 1
    return 0


def _interrupt(*_: object) -> None:
    """Unwind the main thread, once: Ctrl-C comes both from the terminal and from `ros2 launch`."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    # A large model cannot be stopped while it runs.
    deadline = threading.Timer(GRACE, os._exit, [0])
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt


def _run(node_class: str) -> None:
    import cv2
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    from vfss_ros.ros.qos import allow_large_images

    make_node = resolve_name(node_class)
    allow_large_images()
    cv2.setNumThreads(1)  # Its workers spin between frames, and ours are busy enough.
    # rclpy's own handlers would shut the context down under threads that are still publishing.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = make_node()
    executor, stopping = SingleThreadedExecutor(), threading.Event()
    executor.add_node(node)

    def spin() -> None:
        while not stopping.is_set():
            executor.spin_once()

    thread = ThreadPoolExecutor(1, "executor")
    try:
        thread.submit(spin).add_done_callback(lambda ended: MAIN_THREAD.put(ended.result))
        node.start()
        while True:
            MAIN_THREAD.get()()
    finally:
        stopping.set()
        executor.wake()
        thread.shutdown()
        node.stop()
        executor.shutdown(timeout_sec=0)  # Left to the garbage collector, it may print an error.
        node.destroy_node()
        rclpy.shutdown()
