"""What `train fast` changed, as JSON and as tables."""

from typing import TYPE_CHECKING, Any

from unbarb.reports.figures import Table, shown

if TYPE_CHECKING:
    from unbarb_classifier.training.change import Change, Pair


def change_as_json(change: "Change") -> dict[str, Any]:
    """Each pair of figures becomes `before` and `after`."""
    verdict = {"could_be_chance": change.could_be_chance, "faults": change.faults}
    return dict(_named(change)) | verdict


def _named(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_named, value))
    fields = value._asdict() if hasattr(value, "_asdict") else value
    return {k: _named(v) for k, v in fields.items()} if isinstance(fields, dict) else value


def change_tables(change: "Change") -> list[Table]:
    """One for the user's posts, and one for what the default model knew."""
    labels = [
        [
            name,
            f"{label.positives:,} of {label.posts:,}",
            _arrow(label.missed),
            _arrow(label.false_flags),
            _arrow(label.auc, ".3f"),
        ]
        for name, label in change.labels.items()
    ]
    note = (
        f"Posts with a mistake: {_arrow(change.mistakes)}. The new model mends {change.mended} and "
        f"breaks {change.broken}{', which could be chance' if change.could_be_chance else ''}."
    )
    if change.unlabelled_flagged:
        note += f" Unlabelled posts flagged: {_arrow(change.unlabelled_flagged, '.1%')}."
    kept = [[kept.kind, f"{kept.posts:,}", _arrow(kept.agreed)] for kept in change.kept]
    return [
        Table(
            f"Before ({change.start}) and after, on posts that training did not use",
            ["Label", "Posts with it", "Missed", "False flags", "ROC AUC"],
            labels,
            note,
        ),
        Table(
            "What the default model knew",
            ["Kind", "Posts", "Judged alike"],
            kept,
            "These are posts that it is sure of, and that were not rehearsed.",
        ),
    ]


def _arrow(pair: "Pair", form: str = ",g") -> str:
    return " → ".join(shown(figure, form) for figure in pair)
