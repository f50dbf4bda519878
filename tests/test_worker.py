import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unbarb import Post
from unbarb_shared.transports.local import IteratorInbox
from unbarb_shared.worker.loop import Worker
from unbarb_shared.worker.options import WorkerOptions


class Collected:
    def __init__(self):
        self.batches, self.closed = [], False

    def deliver(self, records):
        self.batches.append([record.id for record in records])

    def close(self):
        self.closed = True

    @property
    def ids(self):
        return [id for batch in self.batches for id in batch]


def batches_of(size, wait=0.01):
    return WorkerOptions(batch_size=size, batch_wait=wait)


def posts(count, text="x"):
    return (Post(source="s", id=str(n), text=text) for n in range(count))


@given(st.integers(0, 200), st.integers(1, 50), st.sampled_from([0, 0.001]))
def test_every_record_is_delivered_once_in_order(count, size, wait):
    outbox = Collected()
    Worker(IteratorInbox(posts(count)), list, outbox, batches_of(size, wait)).run()
    assert outbox.ids == [str(n) for n in range(count)]
    assert all(len(batch) <= size for batch in outbox.batches)


def test_a_quiet_source_does_not_hold_back_what_it_gave():
    delivered, outbox = threading.Event(), Collected()

    def slow():
        yield from posts(1)
        assert delivered.wait(30)

    Worker(
        IteratorInbox(slow()), list, outbox, batches_of(100), observers=[lambda _: delivered.set()]
    ).run()
    assert outbox.ids == ["0"]


def test_long_posts_make_smaller_batches():
    outbox = Collected()
    Worker(IteratorInbox(posts(50, "x" * 100_000)), list, outbox, batches_of(1000, 1)).run()
    assert max(map(len, outbox.batches)) == 10


def test_what_came_before_a_sources_failure_is_delivered():
    def failing():
        yield from posts(3)
        raise OSError("gone")

    outbox = Collected()
    with pytest.raises(OSError, match="gone"):
        Worker(IteratorInbox(failing()), list, outbox, batches_of(100)).run()
    assert outbox.ids == ["0", "1", "2"]
    assert outbox.closed


def test_nothing_is_committed_when_delivery_fails():
    class Refusing(Collected):
        def deliver(self, records):
            raise OSError("full")

    inbox, commits = IteratorInbox(posts(3)), []
    inbox.commit = lambda: commits.append(1)
    with pytest.raises(OSError, match="full"):
        Worker(inbox, list, Refusing(), batches_of(100)).run()
    assert not commits
