"""One contract for whatever carries a worker's records: iterators, a pipe and Kafka."""

import io
import json
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unbarb import Post
from unbarb_shared import wire
from unbarb_shared.errors import UnbarbError
from unbarb_shared.transports.kafka.messages import PostReader
from unbarb_shared.transports.kafka.outbox import KafkaOutbox, RecordWriter
from unbarb_shared.transports.kafka.relay import Relay
from unbarb_shared.transports.local import IteratorInbox
from unbarb_shared.transports.options import MessageOptions, RelayOptions
from unbarb_shared.transports.pipe import PipeOutbox, read_records
from unbarb_shared.worker.loop import Worker
from unbarb_shared.worker.options import WorkerOptions


class Iterators:
    def __init__(self):
        self.delivered = []

    def ends(self, posts):
        return IteratorInbox(posts), self

    def deliver(self, records):
        self.delivered += records

    def close(self):
        pass

    def output(self):
        return self.delivered


class Pipes:
    def ends(self, posts):
        fed, self.written = io.BytesIO(), io.BytesIO()
        PipeOutbox(fed).deliver(posts)
        return IteratorInbox(read_records(Post, io.BytesIO(fed.getvalue()))), PipeOutbox(
            self.written
        )

    def output(self):
        return list(read_records(Post, io.BytesIO(self.written.getvalue())))


class Topics:
    def __init__(self, stack, transactions):
        self.stack, self.options = stack, RelayOptions(transactions=transactions)

    def ends(self, posts):
        cluster = self.stack.cluster
        with closing(KafkaOutbox(cluster, "raw")) as raw:
            raw.deliver(posts)
        reader, writer = PostReader(cluster, MessageOptions()), RecordWriter(cluster, "scored")
        return (Relay(cluster, "classify", reader, self.options, writer),) * 2

    def output(self):
        messages = self.stack.messages(self.stack.cluster.topic("scored"))
        return [wire.decode(Post, message.value(), source="", id="") for message in messages]


@pytest.fixture(params=["iterators", "pipes", "kafka", "kafka without transactions"])
def transport(request):
    if request.param.startswith("kafka"):
        return Topics(request.getfixturevalue("stack"), request.param == "kafka")
    return Iterators() if request.param == "iterators" else Pipes()


def carry(transport, posts, stage=list):
    inbox, outbox = transport.ends(posts)
    worker = Worker(inbox, stage, outbox, WorkerOptions(batch_size=37))
    worker.observers.append(lambda _: worker.tally.posts < len(posts) or worker.stopping.set())
    worker.run()
    return sorted(transport.output(), key=lambda post: post.id)


def post(id, text, **fields):
    return Post(source="a:b", id=str(id), text=text, **fields)


def test_every_record_arrives_whole_and_in_its_posts_order(transport):
    posts = [post(n % 9, f"😀\n{n}", author="sam", meta={"n": [n]}) for n in range(300)]
    posts += [Post.deletion("a:b", "3"), Post.failure("a bad row", source="a:b", id="4")]
    assert carry(transport, posts) == sorted(posts, key=lambda post: post.id)


def test_a_post_that_breaks_the_stage_is_an_error_and_the_rest_go_on(transport):
    def stage(batch):
        if any(post.text == "poison" and not post.error for post in batch):
            raise RuntimeError
        return batch

    carried = carry(transport, [post(1, "fine"), post(2, "poison"), post(3, "fine")], stage)
    assert [(post.id, bool(post.error)) for post in carried] == [
        ("1", False),
        ("2", True),
        ("3", False),
    ]


def test_a_broken_stage_stops_and_delivers_nothing(transport):
    def stage(batch):
        raise UnbarbError("broken")

    with pytest.raises(UnbarbError, match="broken"):
        carry(transport, [post(1, "fine")], stage)
    assert transport.output() == []


VALUES = st.sampled_from([None, 1, 2, "1", "post", "delete", "hi", {"a": 1}, [1], True])
NAMES = st.sampled_from([*Post.model_fields, "scores", "likes"])


@given(st.dictionaries(NAMES, VALUES))
def test_compact_and_spaced_json_read_the_same(others):
    def read(separators):
        message = json.dumps({"schema_version": 1, "source": "s"} | others, separators=separators)
        try:
            return wire.decode(Post, message.encode(), source="kafka", id="0")
        except ValueError as error:
            return str(error)

    assert read((",", ":")) == read((", ", ": "))


@given(st.dictionaries(NAMES.filter(lambda name: name not in ("text", "op")), VALUES))
def test_no_field_of_a_users_own_spoils_a_post(others):
    message = json.dumps(others | {"text": "hello", "op": "created"}).encode()
    read = wire.decode(Post, message, source="kafka", id="0")
    assert (read.text, read.why_unscored(), read.meta["op"]) == ("hello", None, "created")
