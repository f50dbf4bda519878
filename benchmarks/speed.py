"""Posts a second through each interface, beside toxic-bert in the same run."""

import shlex
import statistics
import subprocess
import sys
import tempfile

from common import REFERENCE, UNBARB, feed, parser, print_table, rate, reference, seconds

SLOW_SAMPLE = 640
SCORE_IN_A_NEW_PROCESS = """
import sys; from pathlib import Path; from common import feed, rate; from unbarb import Moderator
moderator = Moderator(model_options={"gate": sys.argv[3]})
print(rate(getattr(moderator, sys.argv[2]), feed(Path(sys.argv[1]))))
"""


def in_python(data, method, gate=True):
    """Each timing has a process of its own, so that it finds no word already looked up."""
    command = [sys.executable, "-c", SCORE_IN_A_NEW_PROCESS, data.resolve(), method, str(gate)]
    return float(subprocess.check_output(command, cwd=sys.path[0]))


def hugging_face(sample):
    """The hf: plugin and the transformers pipeline, with the same model and device."""
    import transformers

    from unbarb import Moderator

    pipeline = transformers.pipeline("text-classification", REFERENCE, top_k=None, batch_size=32)
    rows = {"transformers pipeline, batches of 32": rate(pipeline, sample)}
    for precision in (None, "bfloat16"):
        moderator = Moderator(f"hf:{REFERENCE}", model_options={"precision": precision})
        rows[f"`hf:{REFERENCE}` {precision or ''}".strip()] = rate(moderator.score, sample)
    return rows


def main():
    """Print the tables."""
    arguments = parser(__doc__)
    arguments.add_argument("--hf", action="store_true", help="time the hf: plugin too")
    options = arguments.parse_args()
    texts = feed(options.data)
    path = shlex.quote(str(options.data / "test" / "feed.jsonl"))
    toxic_bert = reference()
    toxic_bert(texts[:32])

    def median(measure):
        return statistics.median(measure() for _ in range(3))

    def whole_feed(command):
        return median(lambda: len(texts) / seconds(command))

    with tempfile.TemporaryDirectory() as folder:
        rates = {
            "toxic-bert, as Detoxify runs it": rate(toxic_bert, texts[:SLOW_SAMPLE]),
            "`Moderator().score`": median(lambda: in_python(options.data, "score")),
            "`Moderator().score`, gate off": in_python(options.data, "score", gate=False),
            "`Moderator().moderate`": median(lambda: in_python(options.data, "moderate")),
            "`unbarb run`, file to file": whole_feed(f"{UNBARB} run {path} -qo {folder}/o.jsonl"),
            "The three stages over pipes": whole_feed(
                f"{UNBARB} extract {path} | {UNBARB} classify | {UNBARB} neutralize -q"
            ),
        }
    if options.hf:
        rates |= hugging_face(texts[:SLOW_SAMPLE])
    base = next(iter(rates.values()))
    rows = [(name, f"{speed:,.0f}", f"{speed / base:.1f}") for name, speed in rates.items()]
    print_table(("", "Posts a second", "Times the reference"), rows)
    commands = ("--help", "check 'Fix the damn build.'")
    rows = [
        (f"`unbarb {c}`", f"{median(lambda c=c: seconds(f'{UNBARB} {c}')):.2f}") for c in commands
    ]
    print_table(("", "Seconds"), rows)


if __name__ == "__main__":
    main()
