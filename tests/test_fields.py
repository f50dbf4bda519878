import pytest

from unbarb_shared.fields import field_at

RECORD = {"a": {"b": {"c": "deep"}, "none": None}, "a.x": "flat", "list": [{"t": "first"}]}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("a.b.c", "deep"),
        ("a.x", "flat"),
        ("list.0.t", "first"),
        ("a.none", None),
        *((name, "missing") for name in ("a.b.c.d", "a.none.x", "list.1.t", "list.t", "", "a.")),
    ],
)
def test_a_dotted_name_leads_to_a_nested_field(name, value):
    assert field_at(RECORD, name, "missing") == value
