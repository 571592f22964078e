"""Progress never runs backwards, promises no absurd time, and does not fill a log."""

import io
import re
import threading
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinelearn._base import progress, workers


class Terminal(io.StringIO):
    def isatty(self):
        return True


def written(reports, stream, description="work"):
    """What the stream gets from reports of the time and the share that is done."""
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("ONLINELEARN_PROGRESS", raising=False)
        patch.setattr(progress, "time", clock)
        patch.setattr("sys.stderr", stream)
        with progress.Progress(description) as shown:
            for seconds, done in reports:
                clock.monotonic = lambda seconds=seconds: seconds
                shown.show(done)
    return stream.getvalue()


def test_an_hour_takes_a_dozen_lines_of_a_log():
    log = written([(second, second / 3600) for second in range(3600)], io.StringIO(), "a {b}")
    assert "\r" not in log
    assert len(log.splitlines()) == 11
    assert log.splitlines()[-1] == "a {b}:  56%|###########         | 34:08 gone, 25:52 left"


def test_short_work_shows_nothing():
    assert written([(1.9, 0.5)], Terminal()) == ""


@given(st.lists(st.floats(-1, 2) | st.floats(0, 1e-6), max_size=20))
def test_a_bar_only_advances_and_its_time_left_is_credible(shares):
    drawn = written(enumerate([0.001, *shares], 2), Terminal())
    percents = [int(found) for found in re.findall(r"(\d+)%", drawn)]
    assert percents and percents == sorted(percents) and percents[-1] <= 100
    for left in re.findall(r"(\S+) left", drawn):  # of at most 22 seconds, 99 times over
        assert re.fullmatch(r"[0-3]\d:\d\d", left)


@pytest.fixture
def reports(monkeypatch):
    """Gives a job the means to wait for the next report, and to read it."""
    seen, fresh = [], threading.Semaphore(0)

    def show(progress, done):
        seen.append(done)
        fresh.release()

    def next_report():
        count = len(seen)
        while len(seen) < count + 2:  # The first may have been reckoned already.
            assert fresh.acquire(timeout=60)
        return seen[-1]

    monkeypatch.setattr(progress.Progress, "show", show)
    monkeypatch.setattr(workers, "_WAKE_SECONDS", 0.001)
    return next_report


def test_a_job_that_solves_again_and_again_claims_no_share(reports):
    shares = []

    def search(_):
        for fraction in (0.5, 1.0, 0.25, 0.75):
            workers.checkpoint(fraction)
            shares.append(reports())

    workers.run_jobs(search, 1, "search")
    assert shares == [0.5, 1.0, 0, 0]


def test_jobs_within_a_job_have_no_bar_of_their_own(monkeypatch, capsys):
    monkeypatch.delenv("ONLINELEARN_PROGRESS", raising=False)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    workers.run_jobs(lambda _: workers.run_jobs(abs, 1, "inner"), 1, "outer")
    assert set(re.findall(r"(\w+): ", capsys.readouterr().err)) == {"outer"}
