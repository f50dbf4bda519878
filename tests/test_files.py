import bz2
import csv
import gzip
import io
import json
import lzma
from datetime import UTC, datetime

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unbarb import UnbarbError, check_source
from unbarb_extractor.files import FileSource
from unbarb_extractor.files.streams import zstd
from unbarb_shared.records import MAX_POST_CHARACTERS
from unbarb_shared.wire import MAX_ROW_CHARACTERS

ROWS = [
    {"id": "1234567890123456789012", "text": "Café, “très” bien; merci", "topic": "food"},
    {"id": "007", "text": 'two\nlines and a "quote"', "topic": ""},
    {"id": "3", "text": "it’s the last", "topic": "a,b"},
]
CLEAN = [(row["id"], row["text"], {"topic": row["topic"]}, None) for row in ROWS]


def table(delimiter=",", header=("id", "text", "topic")):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n")
    writer.writerows([header, *(row.values() for row in ROWS)])
    return out.getvalue()


JSON_LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [(p.id, p.text, p.meta, p.error) for p in FileSource(path, **options).read()]

    return read


FORMS = {
    "clean.csv": table(),
    "semicolons.csv": table(";"),
    "tabs.tsv": table("\t"),
    "pipes.csv": table("|"),
    "bom.csv": table().encode("utf-8-sig"),
    "utf16.csv": table().encode("utf-16"),
    "utf16be.csv": table().encode("utf-16-be"),
    "excel_unicode.txt": table("\t").replace("\n", "\r\n").encode("utf-16"),
    "joined.csv": table().replace("food\n", "food\nid,text,topic\n"),
    "envelope.json": json.dumps({"message": "ok", "page": {"n": 1}, "data": ROWS}),
    "deep.json": json.dumps(
        {"a": {"users": [{"name": "x"}], "edges": [{"node": r} for r in ROWS]}}
    ),
    "pages.jsonl": "".join(json.dumps({"items": rows}) + "\n" for rows in (ROWS[:2], [], ROWS[2:])),
    "crlf.csv": table().replace("\n", "\r\n"),
    "blank_rows.csv": "\n" + table().replace("food\n", "food\n\n,,\n") + "\n\n",
    "title.csv": "Survey export, spring\n\n" + table(";"),
    "title_like_a_heading.csv": "Comment,,\n" + table(),
    "trailing.csv": table().replace("topic\n", "topic,\n").replace("food\n", "food,\n"),
    "sep_line.csv": "sep=;\n" + table(";"),
    "headings.CSV": table(header=("ID", " Comment Text ", "topic")),
    "no_ending": table(),
    "lines.jsonl": JSON_LINES,
    "lines.json": JSON_LINES,
    "blank_lines.jsonl": "\n" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "utf16.jsonl": JSON_LINES.encode("utf-16"),
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2),
    "objects.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped.json": json.dumps({"comments": ROWS, "next": None}, indent=2),
    "pandas.json": json.dumps({k: {n: row[k] for n, row in enumerate(ROWS)} for k in ROWS[0]}),
    "columns.json": json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]}),
    "by_id.json": json.dumps({r["id"]: {"text": r["text"], "topic": r["topic"]} for r in ROWS}),
    "a.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "a.csv.zst": zstd.compress(table().encode()),
    "a.csv.bz2": bz2.compress(table().encode()),
    "a.json.xz": lzma.compress(json.dumps(ROWS).encode()),
    "two_frames.zst": b"".join(
        zstd.compress(line.encode()) for line in JSON_LINES.splitlines(True)
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_files_posts(read, name):
    assert read(name, FORMS[name]) == CLEAN


def test_parquet_keeps_long_ids_and_other_columns(read):
    when = datetime(2024, 5, 1, tzinfo=UTC)
    columns = {"id": [2**63 - 1, None], "Body": ["hi", None], "when": [when, None]}
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), buffer)
    assert read("a.parquet", buffer.getvalue()) == [
        (str(2**63 - 1), "hi", {"when": "2024-05-01T00:00:00Z"}, None),
        ("row-2", "", {"when": None}, None),
    ]


def test_plain_text_is_a_post_a_line(read):
    posts = read("a.txt", "text\n\n[deleted]\nhello, message, world\n")
    assert [post[:2] for post in posts] == [
        ("1", "text"),
        ("2", "[deleted]"),
        ("3", "hello, message, world"),
    ]


@pytest.mark.parametrize("id", ["12345678901234567890123", "1234567890123456789.0"])
def test_a_long_number_is_not_rounded(read, id):
    assert read("a.jsonl", f'{{"id": {id}, "text": "x"}}')[0][0] == id


def test_half_an_emoji_does_not_cost_the_post(read):
    assert read("a.jsonl", '{"text": "cut \\ud83d"}')[0][1] == "cut \ufffd"


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("a.jsonl", '{"text":"a"}\n{"text": oops\n{"text":"b"}', "line 2: not valid JSON"),
        ("a.jsonl", '{"text":"a"}\n\n42\n{"text":"b"}', "line 3: not a JSON object"),
        ("a.jsonl", '{"text":"a"}\n{"other":1}\n{"text":"b"}', "line 2: no text column"),
        ("a.jsonl", '{"text":"a"}\n{"text":["x"]}\n{"text":"b"}', "line 2: 'text' holds a list"),
        ("a.jsonl", b'{"text":"a"}\n{"text":"\x81\xff"}\n{"text":"b"}', "line 2: bytes that"),
        ("a.jsonl", '{"text":"a"}\n' + "[" * 70 + "]" * 70 + '\n{"text":"b"}', "nested deeper"),
        ("a.jsonl", '{"text":"a"}\n' + "[" * 99_999 + '\n{"text":"b"}', "nested deeper"),
        ("a.json", '[{"text":"a"},\n{"text": oops},\n{"text":"b"}]', "line 2: not valid JSON"),
        ("a.json", '[{"text":"a"},\n{"text": "x},\n{"text":"b"}]', "line 2: not valid JSON"),
        ("a.json", '["a", oops, "b"]', "line 1: not valid JSON"),
        ("a.json", b'[{"text":"a"},{"text":"\xe9"},{"n":1,"text":"b"}]', "bytes that"),
        (
            "a.json",
            '[\n {"text":"a"},\n {"text": oops},\n {"n":1,"text":"b"}]',
            "line 3: not valid",
        ),
        ("a.json", '{"k":1,"posts":[{"text":"a"},{"text":oops},{"text":"b"}]}', "not valid JSON"),
        ("a.csv", "n,text\n1,a\n2\n3,b\n", "line 3: 1 cells under 2 headings"),
        ("a.csv", "n,text\n1,a\n2,x,y\n3,b\n", "line 3: 3 cells under 2 headings"),
        ("a.csv", 'n,text\n1,a\n2,"open\n3,b\n', "line 3: a quotation mark"),
        ("a.csv", 'n,text\n1,a\n2,"open\n3,"b"\n', "line 3: a quotation mark"),
        ("a.txt", f"a\n{'x' * (MAX_POST_CHARACTERS + 1)}\nb", "line 2: the text is longer"),
        ("a.jsonl", f'{{"text":"a"}}\n{"x" * MAX_ROW_CHARACTERS}xx\n{{"text":"b"}}', "is longer"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_broken_row_is_an_error_and_its_neighbours_are_read(read, name, content, error):
    before, broken, after = read(name, content)
    assert (before[1], after[1]) == ("a", "b")
    assert error in broken[3]


def test_a_note_above_indented_json_spoils_only_its_line(read):
    note, *posts = read("a.json", "// exported today\n" + FORMS["wrapped.json"])
    assert "line 1: not valid JSON" in note[3]
    assert posts == CLEAN


def test_tsv_need_not_quote(read):
    texts = ['"Hi" she said', '"an open quote', "between", 'he is 6"', "last"]
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert [post[1] for post in read("a.tsv", content)] == texts


def test_a_stray_byte_spoils_only_its_row_and_another_encoding_is_named(read):
    *good, bad = read("a.csv", table().encode() + b"4,caf\xe9,x\n")
    assert good == CLEAN
    assert bad[0] == "4" and "--encoding cp1252" in bad[3]
    assert read("a.csv", table().encode("cp1252"), encoding="cp1252") == CLEAN


def test_prose_with_commas_is_no_table(read):
    for lines in (["hello", "Post, then", "me too, thanks"], ["Post, then", "me too, thanks"]):
        assert [post[1] for post in read("a.txt", "\n".join(lines))] == lines


def test_a_count_is_not_the_text_and_an_unscored_title_is_reported(read, caplog):
    assert read("a.csv", "title,caption,comments\nHi,hello,12\n")[0][1] == "hello"
    assert "'title' is not scored" in caplog.text


@pytest.mark.parametrize("content", ["1,you oaf\n2,hi\n", "sam,you oaf\nkim,hi\n", "oaf\nhi\n"])
def test_a_file_with_no_header_can_be_read_and_no_error_prints_its_posts(read, content):
    with pytest.raises(UnbarbError, match="--no-header") as refusal:
        read("a.csv", content)
    assert "oaf" not in str(refusal.value)
    last = str(content.count(",") // 2 + 1)
    assert [post[1][-3:] for post in read("a.csv", content, no_header=True, text_column=last)] == [
        "oaf",
        "hi",
    ]


def test_each_of_a_surveys_text_columns_is_scored(read):
    ids = ",".join(['"{""ImportId"":""x""}"'] * 4)
    content = f"ResponseId,Q1,Q2,age\nResponse ID,Likes?,Dislikes?,Age?\n{ids}\nR_1,tea,rain,40\n"
    meta = {"ResponseId": "R_1", "age": "40"}
    assert read("a.csv", content, text_column=["Q1", "Q2"]) == [
        ("R_1:Q1", "tea", meta | {"text_column": "Q1"}, None),
        ("R_1:Q2", "rain", meta | {"text_column": "Q2"}, None),
    ]
    with pytest.raises(UnbarbError, match="no column is named 'Q3'"):
        read("a.csv", content, text_column=["Q1", "Q3"])


def test_nested_fields_can_be_named(read):
    content = '{"m": {"body": "hi", "key": 7}}\n{"m": {}}\n{"m": {"body": "yo", "key": 8}}'
    first, broken, last = read("a.jsonl", content, text_column="m.body", id_column="m.key")
    assert (first[:2], last[:2]) == (("7", "hi"), ("8", "yo"))
    assert "no column is named 'm.body'" in broken[3]


def test_replies_are_read_and_other_nested_texts_are_reported(tmp_path, caplog):
    reply = {"id": 2, "text": "b", "replies": [{"id": 3, "text": "c"}]}
    post = {"id": 1, "text": "a", "tags": [{"text": "x"}], "replies": [reply]}
    (tmp_path / "a.json").write_text(json.dumps([post]))
    posts = [(p.id, p.text, p.parent_id) for p in FileSource(tmp_path / "a.json").read()]
    assert posts == [("1", "a", None), ("2", "b", "1"), ("3", "c", "2")]
    assert "'tags' are not scored" in caplog.text


def test_a_comment_does_not_replace_the_post_that_has_its_id(tmp_path):
    (tmp_path / "a.json").write_text('{"id": 1, "text": "a", "comments": [{"id": 1, "text": "b"}]}')
    post, comment = FileSource(tmp_path / "a.json").read()
    assert (comment.source, comment.id) == (f"{post.source}#comments", "1")


def test_a_workbook_gives_the_rows_of_each_sheet_that_has_posts(tmp_path, caplog):
    book = openpyxl.Workbook()
    for row in (
        ["Spring survey"],
        [],
        ["id", "Comment", "Date"],
        [7, "hi", datetime(2024, 5, 1, 9)],
    ):
        book.active.append(row)
    book.create_sheet("Totals").append(["sum", 1])
    more = book.create_sheet("More")
    for row in (["id", "text"], [7, 42]):
        more.append(row)
    book.save(tmp_path / "a.xlsx")
    first, second = FileSource(tmp_path / "a.xlsx").read()
    assert (first.id, first.text, first.created_at) == ("7", "hi", datetime(2024, 5, 1, 9))
    assert (second.id, second.text, second.source) == ("7", "42", f"{first.source}#More")
    assert "left out the sheet 'Totals'" in caplog.text


def test_a_cell_that_is_past_any_duration_spoils_only_its_row(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "took"], ["first", 1e10], [], ["last", 0]):
        book.active.append(row)
    book.active["B2"].number_format = "[h]:mm:ss"
    book.save(tmp_path / "a.xlsx")
    broken, last = FileSource(tmp_path / "a.xlsx").read()
    assert broken.error.startswith("row 2: a cell is formatted as a time")
    assert (last.text, last.meta) == ("last", {"took": 0})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,text,body\n1,a,b\n", "could be in 'text' or 'body'.*'id', 'text', 'body'"),
        ("a.csv", "who;answer\nme;fine\n", "--text-column; the columns are 'who', 'answer'"),
        ("a.jsonl", '{"who": "me", "answer": "x"}', "the columns are 'who', 'answer'"),
        ("a.xlsx", b"PK\x03\x04....", "nor a workbook that can be opened"),
        ("a.bin", bytes(range(256)), "not a text file"),
        ("a.txt", "<!DOCTYPE html>\n<p>hi", "HTML, XML and RTF are not read"),
        ("a.csv", "id,kind,said\n1,question,Why?\n2,comment,Nice\n", "are 'id', 'kind', 'said'"),
        ("a.csv", "caption,comments\nhello,\n", "could be in 'comments' or 'caption'"),
        ("a.jsonl", '{"a": {"b": "x"}}', "the columns are 'a.b'"),
        ("a.parquet", b"PAR1 not really", "a.parquet"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, name, content, message):
    with pytest.raises(UnbarbError, match=message):
        read(name, content)


def test_columns_can_be_named(read):
    posts = read("a.csv", "Key,text,Answer\nk1,no,yes\n", text_column="answer", id_column="key")
    assert posts == [("k1", "yes", {"text": "no"}, None)]


def test_a_cut_archive_gives_its_rows_and_then_fails(tmp_path):
    rows = "".join(f'{{"text": "post {n * 7919}"}}\n' for n in range(5000))
    packed = gzip.compress(rows.encode())
    (tmp_path / "a.jsonl.gz").write_bytes(packed[: len(packed) // 2])
    posts = []
    with pytest.raises(UnbarbError, match="ended before"):
        posts.extend(FileSource(tmp_path / "a.jsonl.gz").read())
    assert len(posts) > 2000


def test_files_of_one_name_are_different_sources_and_keep_their_names(tmp_path, monkeypatch):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "posts.txt").write_text("hello\n")
    monkeypatch.chdir(tmp_path)
    paths = ("a/posts.txt", tmp_path / "a/posts.txt", "b/posts.txt")
    relative, absolute, other = (next(FileSource(path).read()).source for path in paths)
    assert relative == absolute != other


def test_only_a_platform_is_taken_from_a_source_column(tmp_path):
    (tmp_path / "a.csv").write_text("id,source,text\n1,reddit,a\n2,email,b\n")
    platform, own = FileSource(tmp_path / "a.csv").read()
    assert platform.source == "reddit"
    assert own.source.startswith("a.csv")
    assert own.meta == {"source": "email"}


def test_the_file_source_conforms(tmp_path):
    (tmp_path / "a.csv").write_text(table())
    check_source(lambda: FileSource(tmp_path / "a.csv"))


TEXTS = st.lists(st.text("ab ,;\"'\n\t{}[]\\é😀", min_size=1).filter(str.strip), min_size=1)


@given(TEXTS, st.sampled_from(",;\t"))
def test_any_texts_survive_csv(tmp_path_factory, texts, delimiter):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    assert [post.text for post in FileSource(path).read()] == texts


@given(TEXTS, st.sampled_from([None, 1]), st.sampled_from([1, 9000]))
def test_any_texts_survive_a_json_array(tmp_path_factory, texts, indent, padding):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps([{"text": t, "pad": [1.5] * padding} for t in texts], indent=indent))
    assert [post.text for post in FileSource(path).read()] == texts


@pytest.mark.parametrize("source", ["my-app", "reddit"])
def test_a_deletion_finds_its_post_whatever_their_source_column_holds(tmp_path, source):
    path, post = tmp_path / "posts.jsonl", {"source": source, "id": 1}
    path.write_text(f"{json.dumps(post | {'text': 'hi'})}\n{json.dumps(post | {'op': 'delete'})}")
    written, deleted = FileSource(path).read()
    assert (deleted.op, deleted.source, deleted.id) == ("delete", written.source, written.id)
