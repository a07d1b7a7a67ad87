"""Services that answer on threads of their own, so that frames and diagnostics never wait."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from vfss_ros.errors import explain
from vfss_ros.ros import qos
from vfss_ros.ros.services.table import MAX_WAITING, SERVICES
from vfss_ros.streaming.worker import Job

Answer = dict[str, Any]
"""The fields of a response, less `success`."""

THREADS = 2
TIMEOUT = 8.0  # seconds for which a request waits for the models. They seldom take longer.


class ServiceServer:
    """Turns functions into services. What one raises becomes `success: false` and its `message`."""

    def __init__(self, node: Node, ready: threading.Event) -> None:
        self._node, self._ready = node, ready
        self._threads = ThreadPoolExecutor(THREADS, "service")
        self._group = ReentrantCallbackGroup()

    def serve(self, handlers: object) -> None:
        """Offer each of `SERVICES`, answered by its namesake among the methods of `handlers`."""
        for name, kind in SERVICES.items():
            self._add(kind, name, getattr(handlers, name), MAX_WAITING.get(name, 0))

    def _add(self, kind: Any, name: str, answer: Callable[[Any], Answer], max_waiting: int) -> None:
        waiting = 0

        def respond(request: Any) -> Any:
            try:
                return kind.Response(success=True, **answer(request))
            except Exception as error:  # noqa: BLE001 (the caller must hear of it)
                return kind.Response(success=False, message=explain(error))

        async def serve(request: Any, _: Any) -> Any:
            nonlocal waiting
            if not await self.wait_until_ready():
                return kind.Response(message="the node is loading its models: ask again")
            if not max_waiting:
                return respond(request)
            if waiting >= max_waiting:
                return kind.Response(message=f"{waiting} requests are waiting: ask again")
            waiting += 1
            response = await self._in_thread(lambda: respond(request))
            waiting -= 1
            return response

        self._node.create_service(
            kind, f"~/{name}", serve, qos_profile=qos.REQUESTS, callback_group=self._group
        )

    async def wait_until_ready(self) -> bool:
        """Hold a request that comes while the models load, and return whether they have."""
        deadline = time.monotonic() + TIMEOUT
        if not self._ready.is_set():
            await self._in_thread(lambda: self._ready.wait(deadline - time.monotonic()))
        return self._ready.is_set()

    def _in_thread(self, work: Callable[[], Any]) -> Future:
        return run_elsewhere(self._node, self._threads.submit, work)


def run_elsewhere(node: Node, submit: Callable[[Job], object], work: Callable[[], Any]) -> Future:
    """Hand `work` to another thread, and return what a callback of `node` can await."""
    executor = node.executor
    future = Future(executor=executor)

    def run() -> None:
        future.set_result(work())
        executor.wake()

    submit(run)
    return future
