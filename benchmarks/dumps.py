"""Rows a second for reading and filtering a Reddit dump, start-up included."""

import json
import random
import tempfile
from pathlib import Path

from common import UNBARB, feed, parser, print_table, seconds
from unbarb_extractor.files.streams import zstd

ROWS = 1_000_000
UNUSED_FIELDS = (
    "approved_by archived associated_award author_flair_background_color author_flair_css_class "
    "author_flair_template_id author_flair_text author_flair_text_color author_patreon_flair "
    "author_premium can_gild collapsed collapsed_reason collapsed_reason_code comment_type "
    "distinguished edited is_submitter locked no_follow removal_reason score_hidden "
    "send_replies stickied top_awarded_type unrepliable_reason"
).split()
FILTERS = (
    "--community sub7",
    "--keyword coffee",
    "--since 2024-05-02 --until 2024-05-02T03:00",
    "--sample 0.01",
)


def write_dump(path, texts):
    """Comments with the 40 fields, about 1 kB, of a recent Pushshift row."""
    rng = random.Random(0)
    with zstd.open(path, "wt", level=1) as dump:
        for number in range(ROWS):
            id, subreddit = f"k{number:x}", f"sub{rng.randrange(100)}"
            row = dict.fromkeys(UNUSED_FIELDS) | {
                "all_awardings": [],
                "author": f"user{rng.randrange(10**6)}",
                "body": f"{rng.choice(texts)} {rng.choice(texts)}",
                "controversiality": 0,
                "created_utc": 1_714_521_600 + number,
                "gildings": {},
                "id": id,
                "link_id": f"t3_{id}",
                "parent_id": f"t1_{id}",
                "permalink": f"/r/{subreddit}/comments/{id}/a_title/{id}/",
                "retrieved_on": 1_716_000_000,
                "score": rng.randrange(50),
                "subreddit": subreddit,
                "subreddit_id": "t5_2qh0u",
            }
            dump.write(json.dumps(row, separators=(",", ":")) + "\n")


def main():
    """Print the table."""
    texts = feed(parser(__doc__).parse_args().data)
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder, "RC.zst")
        write_dump(dump, texts)
        rows = [
            (f"`{f}`", f"{ROWS / seconds(f'{UNBARB} extract {dump} {f}'):,.0f}") for f in FILTERS
        ]
    print_table(("Filter", "Rows a second"), rows)


if __name__ == "__main__":
    main()
