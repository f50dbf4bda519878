"""Dead letters on Apache Kafka: they block nothing, and a retry undoes nothing."""

from conftest import lines, unbarb

PICKY = ("--model", "plugins_for_tests:Picky")


def outputs(sink):
    return {key: result and (result["output"] or result["action"]) for key, result in sink.items()}


def redrive(stack):
    return unbarb("redrive", *stack.where).stderr


def test_malformed_messages_block_nothing_behind_them(stack):
    stack.produce(*[("app:1", b"\xff garbled")] * 200, ("app:1", {"text": "fine"}))
    stack.start("classify")
    stack.start("neutralize")
    assert outputs(stack.settled()) == {"app:1": "fine"}
    assert len(lines(stack.command("dead"))) == 200
    assert b"Sent 0 back; left 200" in redrive(stack)


def test_messages_with_their_text_elsewhere_say_what_to_do_and_can_be_retried(stack):
    stack.produce(("app:1", {"body": "fine"}))
    mistaken = stack.start("classify")
    stack.start("neutralize")
    assert "--text-column" in stack.settled()["app:1"]["reason"]
    stack.stop(mistaken)
    stack.start("classify", "--text-column", "body")
    redrive(stack)
    assert outputs(stack.settled()) == {"app:1": "fine"}


def test_a_retry_mends_errors_and_undoes_no_edit_or_deletion(stack):
    stack.produce(
        ("app:mended", {"text": "poison 1"}),
        (None, {"text": "poison with no key"}),
        ("app:twice", {"text": "poison, old"}),
        ("app:twice", {"text": "poison, new"}),
        ("app:edited", {"text": "poison 2"}),
        ("app:edited", {"text": "an edit"}),
        ("app:too-long", {"text": "poison 3"}),
        ("app:too-long", {"text": "x" * 100_001}),
        ("bare", {"source": "app", "id": "bare", "text": "poison 4"}),
        ("bare", None),
        ("app:deleted-late", {"text": "poison 5"}),
        ("app:edited-late", {"text": "poison 6"}),
    )
    fragile = stack.start("classify", *PICKY)
    stack.start("neutralize", "--batch-size", 2)
    [keyless] = [key for key, result in stack.settled().items() if result and "kafka:" in key]
    stack.stop(fragile)
    stack.produce(("app:deleted-late", None), ("app:edited-late", {"text": "a late edit"}))
    assert b"Sent 5 back; left 4" in redrive(stack)
    stack.start("classify")
    assert outputs(stack.settled()) == {
        "app:mended": "poison 1",
        keyless: "poison with no key",
        "app:twice": "poison, new",
        "app:edited": "an edit",
        "app:too-long": "error",
        "app:bare": None,
        "kafka:bare": None,
        "app:deleted-late": None,
        "app:edited-late": "a late edit",
    }
    assert not any(b"poison 5" in (message.value() or b"") for message in stack.messages())
    assert stack.command("dead") == b""


def test_a_post_stays_deleted_once_its_tombstone_has_expired(stack):
    stack.produce(("app:1", {"text": "poison"}), ("app:1", None), ("app:2", {"text": "fine"}))
    stack.start("classify", *PICKY)
    stack.start("neutralize")
    stack.settled()
    assert [*stack.compacted()] == ["app:2"]
    assert b"Sent 0 back; left 1" in redrive(stack)


def test_a_retry_never_enters_the_users_own_topic(stack):
    comments = stack.create_topic("comments")
    stack.where += ["--topic", f"raw={comments}"]
    stack.produce(("7", {"id": 7, "body": "hello"}), topic=comments)
    mistaken = stack.start("classify")
    stack.start("neutralize")
    assert outputs(stack.wait_for(1)) == {"kafka:7": "error"}
    stack.stop(mistaken)
    assert b"Sent 1 back" in redrive(stack)
    stack.start("classify", "--text-column", "body")
    assert outputs(stack.settled()) == {"kafka:7": "hello"}
    assert len(stack.messages(comments)) == 1


def test_a_letter_that_the_first_release_wrote_is_sent_back(stack):
    error = {"schema_version": 1, "source": "app", "id": "1", "action": "error"}
    stack.produce(("app:1", error), topic=stack.cluster.topic("moderated"))
    headers = [("unbarb.topic", stack.cluster.topic("raw").encode()), ("unbarb.reason", b"why")]
    stack.produce(("app:1", {"text": "hello"}), topic=stack.cluster.topic("dead"), headers=headers)
    assert b"Sent 1 back" in redrive(stack)
    stack.start("classify")
    stack.start("neutralize")
    assert outputs(stack.settled()) == {"app:1": "hello"}
