"""Deliver a feed while the stages and the brokers fail."""

import json
import logging
import random
import signal
import time

from conftest import lines
from stack import eventually

logger = logging.getLogger(__name__)

MODEL = "plugins_for_tests:Announces"
STAGES = ("classify", "neutralize")
SOURCE = ("--source", "app")  # a post and its deletion can lie in different files
SHARE_FED_DURING_FAULTS = 0.9


class Chaos:
    """Two replicas of each stage, so that one can take over from the other."""

    def __init__(self, stack, feed, rows, seed):
        self.stack, self.feed, self.rows, self.rng = stack, feed, rows, random.Random(seed)
        self.state = stack.folder / "state"
        stack.model = MODEL
        self.running = {(stage, n): stack.start(stage) for stage in STAGES for n in range(2)}
        self.extractor = None
        self.stalled = {}
        self.seconds_left = 0

    def share_fed(self):
        finished = json.loads(self.state.read_text())["finished"] if self.state.exists() else ()
        return len(finished) / len(list(self.feed.iterdir()))

    def restart_extractor(self):
        """At a pace that makes the feed outlast the faults, however slow the machine is."""
        if self.extractor:
            self.extractor.kill()
            self.extractor.wait()
        rows_left = self.rows * (1 - self.share_fed()) * SHARE_FED_DURING_FAULTS
        pace = ["--pace", rows_left / self.seconds_left] if self.seconds_left else []
        resume = ["--resume", "--state", self.state]
        self.extractor = self.stack.start("extract", self.feed, *SOURCE, *resume, *pace)

    def kill_extractor(self):
        """Once it has been seen to send a batch."""
        before = self.state.read_bytes()
        eventually(
            lambda: self.state.read_bytes() != before or self.extractor.poll() is not None, 600
        )
        self.restart_extractor()

    def working_replica(self):
        """A fault proves nothing on a process that is still starting."""

        def working():
            self.wake(time.monotonic())
            self.check()
            return [
                replica
                for replica, process in self.running.items()
                if replica not in self.stalled and b"took partitions" in process.log.read_bytes()
            ]

        return self.rng.choice(eventually(working, 600, pause=0.25))

    def busy_replica(self):
        """One that scored a batch from a millisecond to a second ago, unless none comes."""
        replica, deadline = self.working_replica(), time.monotonic() + 5
        log = self.running[replica].log
        size = log.stat().st_size
        while log.stat().st_size == size and time.monotonic() < deadline:
            time.sleep(0.005)
        time.sleep(10 ** self.rng.uniform(-3, 0))
        return replica

    def kill(self):
        self.restart(self.busy_replica(), signal.SIGKILL)

    def stall(self):
        """For up to twice as long as the group waits. Half are told to stop before they wake."""
        replica = self.busy_replica()
        self.running[replica].send_signal(signal.SIGSTOP)
        self.stalled[replica] = time.monotonic() + self.rng.uniform(1, 12)

    def wake(self, until):
        for replica in [replica for replica, when in self.stalled.items() if when <= until]:
            del self.stalled[replica]
            process = self.running[replica]
            if self.rng.random() < 0.5:
                self.restart(replica, signal.SIGTERM)
            process.send_signal(signal.SIGCONT)

    def restart(self, replica, how):
        self.check()
        self.running[replica].send_signal(how)
        self.running[replica] = self.stack.start(replica[0])

    def kill_broker(self):
        self.restart_broker(self.rng.choice(self.stack.broker.nodes), seconds_to_stop=0)

    def restart_each_broker(self):
        for node in self.stack.broker.nodes:
            self.restart_broker(node, seconds_to_stop=120)

    def restart_broker(self, node, seconds_to_stop):
        if not seconds_to_stop:
            node.process.kill()
        node.stop(seconds_to_stop)
        node.start()
        node.wait_until_ready()

    def check(self):
        for process in self.running.values():
            assert process.poll() is None, process.log.read_text()


def run_through_chaos(stack, feed, rows, faults, seed, pause, broker_kills=0):
    """`faults` kills and stalls, about `pause` seconds apart. With `broker_kills`, the brokers also
    get a rolling restart. It returns the share of the feed that was sent by the last fault."""
    chaos = Chaos(stack, feed, rows, seed)
    kinds = [chaos.kill, chaos.stall, chaos.kill, chaos.stall, chaos.kill_extractor]
    events = [kinds[number % len(kinds)] for number in range(faults)]
    events += [chaos.kill_broker] * broker_kills + [chaos.restart_each_broker] * bool(broker_kills)
    chaos.rng.shuffle(events)
    chaos.working_replica()
    chaos.seconds_left = 2 * pause * len(events)
    chaos.restart_extractor()
    eventually(lambda: chaos.state.exists() and stack.messages(), 600, pause=1)
    started = time.monotonic()
    for done, event in enumerate(events, 1):
        time.sleep(chaos.rng.uniform(0.5, 1.5) * pause)
        chaos.wake(time.monotonic())
        chaos.seconds_left = (time.monotonic() - started) / done * (len(events) - done + 1)
        event()
        logger.info("%d: %s, with %.0f%% fed", done, event.__name__, 100 * chaos.share_fed())
    share_fed, chaos.seconds_left = chaos.share_fed(), 0
    chaos.wake(float("inf"))
    chaos.restart_extractor()
    assert chaos.extractor.wait(3600) == 0, chaos.extractor.log.read_text()
    eventually(lambda: chaos.check() or stack.is_drained(), 1200, pause=1)
    for process in chaos.running.values():
        process.kill()
    return share_fed


def shown_after_deletion(sink_log, feed):
    """The keys that have a result after a tombstone, though the feed does not write them anew."""
    rows = (row for path in sorted(feed.iterdir()) for row in lines(path.read_bytes()))
    return _back_again(sink_log) - _back_again((f"app:{row['id']}", "op" in row) for row in rows)


def _back_again(log):
    deleted, back = set(), set()
    for key, is_deletion in log:
        if is_deletion:
            deleted.add(key)
        elif key in deleted:
            back.add(key)
    return back
