"""Deliver a feed while the stages and the brokers fail."""

import random
import signal
import time

from stack import eventually

STAGES = ("classify", "neutralize")


class Chaos:
    """Two replicas of each stage, so that one can take over from the other."""

    def __init__(self, stack, feed, seed):
        self.stack, self.rng = stack, random.Random(seed)
        self.extract = ["extract", feed, "--resume", "--state", stack.folder / "state", "--pace", 1]
        self.running = {(stage, n): stack.start(stage) for stage in STAGES for n in range(2)}
        self.extractor = stack.start(*self.extract)
        self.stalled = {}

    def kill_extractor(self):
        self.extractor.kill()
        self.extractor.wait()
        self.extractor = self.stack.start(*self.extract)

    def kill(self):
        self.restart(self.rng.choice([*self.running]), signal.SIGKILL)

    def stall(self):
        """For up to twice as long as the group waits. Half are told to stop before they wake."""
        replica = self.rng.choice([*self.running])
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


def run_through_chaos(stack, feed, faults, seed, pause, broker_kills=0):
    """`faults` kills and stalls, about `pause` seconds apart. With `broker_kills`, the brokers also
    get a rolling restart. It returns whether the feed was still flowing at the last fault."""
    chaos = Chaos(stack, feed, seed)
    eventually(stack.messages)
    kinds = [chaos.kill, chaos.stall, chaos.kill, chaos.stall, chaos.kill_extractor]
    events = [kinds[number % len(kinds)] for number in range(faults)]
    events += [chaos.kill_broker] * broker_kills + [chaos.restart_each_broker] * bool(broker_kills)
    chaos.rng.shuffle(events)
    for event in events:
        time.sleep(chaos.rng.uniform(0.5, 1.5) * pause)
        chaos.wake(time.monotonic())
        event()
    was_flowing = chaos.extractor.poll() is None
    chaos.wake(float("inf"))
    assert chaos.extractor.wait(3600) == 0, chaos.extractor.log.read_text()
    eventually(lambda: chaos.check() or stack.is_drained(), 1200, pause=1)
    return was_flowing
