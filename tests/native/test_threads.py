import itertools
import threading
import time
from concurrent.futures import CancelledError

import pytest

from kmeans_studio.jobs import finish
from kmeans_studio.native.threads import THREADS_VARIABLE, chunks, in_background, spread, spread_job, thread_count

PATIENCE = 60  # seconds; reached only by a test that is failing


def threads_that_work(count):
    """Run tasks that can end only if `count` of them run at once, and return the threads that ran them."""
    together = threading.Barrier(count, timeout=PATIENCE)

    def meet():
        together.wait()
        time.sleep(0.002)  # which gives any surplus thread its chance
        return threading.get_ident()

    return set(spread(meet, [()] * (5 * count)))


def test_the_thread_count_is_honoured_each_time_it_changes(monkeypatch):
    for count in (2, 7, 1, 3):
        monkeypatch.setenv(THREADS_VARIABLE, str(count))
        workers = threads_that_work(count)
        assert len(workers) == count
        assert threading.get_ident() in workers


@pytest.mark.parametrize("value", ["", "0", "-1", "many"])
def test_a_count_that_makes_no_sense_means_all_cores(value, monkeypatch):
    monkeypatch.delenv(THREADS_VARIABLE, raising=False)
    cores = thread_count()
    monkeypatch.setenv(THREADS_VARIABLE, value)
    assert thread_count() == cores >= 1


def test_results_come_in_order_even_from_nested_calls(monkeypatch):
    monkeypatch.setenv(THREADS_VARIABLE, "3")

    def row(first):
        return spread(divmod, [(first, second) for second in range(1, 9)])

    expected = [[divmod(first, second) for second in range(1, 9)] for first in range(40)]
    assert finish(spread_job("rows", row, [(first,) for first in range(40)])) == expected
    assert spread(row, []) == []


@pytest.mark.parametrize("caller_fails", [True, False])
def test_a_failure_is_raised_only_when_no_task_still_runs(caller_fails, monkeypatch):
    monkeypatch.setenv(THREADS_VARIABLE, "3")
    caller = threading.get_ident()
    together = threading.Barrier(3, timeout=PATIENCE)
    may_fail = threading.Semaphore(1)
    finished = []

    def work():
        together.wait()
        if (threading.get_ident() == caller) == caller_fails and may_fail.acquire(blocking=False):
            raise KeyError
        time.sleep(0.05)
        finished.append(True)

    with pytest.raises(KeyError):
        spread(work, [()] * 3)
    assert len(finished) == 2


def test_closing_a_background_job_stops_it_at_its_next_spread():
    closed = threading.Event()
    stopped = threading.Event()

    def long_call():
        closed.wait(PATIENCE)
        try:
            spread(abs, [(1,)])
        except CancelledError:
            stopped.set()

    job = in_background("waiting", long_call)
    next(job)
    job.close()
    closed.set()
    assert stopped.wait(PATIENCE)


@pytest.mark.parametrize(("count", "cost", "pieces"), [(0, 1, 1), (1000, 1, 1), (7, 1e9, 4), (10**6 + 3, 100, 32)])
def test_chunks_cover_the_items_evenly(count, cost, pieces):
    ranges = chunks(count, cost)
    sizes = [stop - start for start, stop in ranges]
    assert (len(ranges), ranges[0][0], sum(sizes)) == (pieces, 0, count)
    assert all(stop == start for (_, stop), (start, _) in itertools.pairwise(ranges))
    assert max(sizes) - min(sizes) <= 1
