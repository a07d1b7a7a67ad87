"""A thread that always takes the newest job."""

import threading
from collections.abc import Callable


class Worker:
    """Runs jobs one at a time. A job that is still waiting when the next arrives is dropped."""

    def __init__(self, name: str, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self._changed = threading.Condition()
        self._waiting: Callable[[], None] | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def offer(self, job: Callable[[], None]) -> None:
        """Make `job` the next to run. This never blocks."""
        with self._changed:
            self._waiting = job
            self._changed.notify()

    def close(self) -> None:
        """Finish the job in hand, and run no other."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while job := self._take():
            try:
                job()
            except Exception as error:  # noqa: BLE001 (one failure must not end the stream)
                self._on_error(error)

    def _take(self) -> Callable[[], None] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            job, self._waiting = self._waiting, None
            return None if self._closed else job
