from functools import partial
from queue import SimpleQueue
from threading import Event

from vfss_ros.streaming.worker import Worker


def test_a_busy_worker_goes_on_with_the_newest_job():
    done, release = SimpleQueue(), Event()
    worker = Worker("test", done.put)
    worker.offer(lambda: (done.put("first"), release.wait(10)))
    assert done.get(timeout=10) == "first"
    for number in range(5):
        worker.offer(partial(done.put, number))
    release.set()
    assert done.get(timeout=10) == 4
    worker.close()
    assert done.empty()


def test_a_failure_is_reported_and_the_next_job_runs():
    done = SimpleQueue()
    worker = Worker("test", done.put)
    worker.offer(lambda: 1 / 0)
    assert isinstance(done.get(timeout=10), ZeroDivisionError)
    worker.offer(partial(done.put, "next"))
    assert done.get(timeout=10) == "next"
    worker.close()


def test_keys_take_turns_however_often_one_offers():
    done, release = SimpleQueue(), Event()
    worker = Worker("test", done.put)
    worker.offer(lambda: (done.put("first"), release.wait(10)), "eager")
    assert done.get(timeout=10) == "first"
    assert worker.renew(partial(done.put, "dropped"), "eager")
    assert not worker.renew(partial(done.put, "dropped"), "quiet")
    for job, key in (("stale", "quiet"), ("eager 1", "eager"), ("eager 2", "eager")):
        worker.offer(partial(done.put, job), key)
    assert worker.renew(partial(done.put, "quiet"), "quiet")
    release.set()
    assert [done.get(timeout=10) for _ in range(2)] == ["quiet", "eager 2"]
    worker.close()
