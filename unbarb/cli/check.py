"""`unbarb check`."""

import sys

from pydantic_core import to_json

from unbarb.cli.options import CheckOptions
from unbarb.moderator import Moderator, as_posts
from unbarb.sinks.terminal import show_verdict


def check(text: str, options: CheckOptions) -> None:
    """Judge one text."""
    moderator = Moderator(options.model, options.load_policy(), options.model_options)
    [post] = as_posts([text])
    [result] = moderator.moderate([post.model_copy(update={"community": options.community})])
    explanation = moderator.explain(text) if options.explain and result.scores else None
    if options.json_output:
        extra = {"explanation": explanation} if options.explain else {}
        sys.stdout.buffer.write(to_json(result.model_dump() | extra) + b"\n")
        return
    show_verdict(result)
    if explanation:
        from unbarb.reports.explanation import show_explanation

        show_explanation(result, explanation)
