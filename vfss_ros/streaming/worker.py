"""A thread that always takes the newest job."""

import os
import threading
from collections.abc import Callable

Job = Callable[[], None]


class Worker:
    """Runs jobs one at a time. Keys take turns, and each has only its newest job waiting."""

    def __init__(
        self,
        name: str,
        on_error: Callable[[Exception], None],
        on_start: Job = lambda: None,
        *,
        niceness: int = 0,
    ) -> None:
        self._niceness = niceness
        self._on_error, self._on_start = on_error, on_start
        self._changed = threading.Condition()
        self._waiting: dict[str, Job] = {}
        self._running: str | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def offer(self, job: Job, key: str = "") -> None:
        """Make `job` the next of `key` to run. This never blocks."""
        with self._changed:
            self._waiting[key] = job
            self._changed.notify()

    def renew(self, job: Job, key: str = "") -> bool:
        """Let `job` replace one that waits, and return whether `key` has any work unfinished."""
        with self._changed:
            if key in self._waiting:
                self._waiting[key] = job
            return key in self._waiting or key == self._running

    def close(self) -> None:
        """Finish the job in hand, and run no other."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        os.nice(self._niceness)  # On Linux, each thread has its own.
        self._on_start()
        while job := self._take():
            try:
                job()
            except Exception as error:  # noqa: BLE001 (one failure must not end the stream)
                self._on_error(error)

    def _take(self) -> Job | None:
        with self._changed:
            self._running = None
            self._changed.wait_for(lambda: self._waiting or self._closed)
            if self._closed:
                return None
            self._running = next(iter(self._waiting))
            return self._waiting.pop(self._running)
