"""The webhook of a Kafka service. The topic is its backlog, so a replica keeps nothing."""

from collections.abc import Sequence

from unbarb.sinks.options import SinkOptions
from unbarb.sinks.webhook.courier import Courier, Parcel, first_of_each_post
from unbarb_shared.records import Result
from unbarb_shared.worker.loop import BatchAbandonedError, Caller


class DirectWebhook:
    """A result is delivered once the receiver has it, or has refused it for good."""

    takes_text = True  # it drops the fields as it encodes, so that messages lack their keys too
    caller: Caller

    def __init__(self, options: SinkOptions) -> None:
        self._courier = Courier(options)
        self._with_text = options.sink_text

    def deliver(self, results: Sequence[Result]) -> None:
        """Wait through any outage, for as long as the batch is this replica's."""
        unsent = {Parcel.of(r, with_text=self._with_text): i for i, r in enumerate(results)}
        refused: dict[int, str] = {}
        while unsent:
            for outcome in self._courier.send(first_of_each_post(unsent)):
                for parcel in outcome.accepted:
                    del unsent[parcel]
                refused |= {unsent.pop(parcel): why for parcel, why in outcome.refused.items()}
                if unsent and not self.caller.pause(outcome.pause):
                    raise BatchAbandonedError
        if refused:
            self.caller.set_aside(refused)

    def close(self) -> None:
        """Close the connections."""
        self._courier.close()
