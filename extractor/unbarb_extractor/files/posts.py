"""Turn a file's rows into posts."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from unbarb_extractor.files import nesting
from unbarb_extractor.files.columns import ColumnFinder, as_text
from unbarb_extractor.files.exports import export_of, has_text_field, read_exported
from unbarb_extractor.files.layouts import PLATFORMS, Layouts, is_huge
from unbarb_extractor.files.nesting import Around, Inside, Record
from unbarb_extractor.files.rows import UNDECODABLE, Row
from unbarb_extractor.platforms import is_recording, recorded_posts
from unbarb_extractor.platforms.exports import Export
from unbarb_shared import wire
from unbarb_shared.fields import field_at
from unbarb_shared.records import Post

_ROWS_TO_FIND_COLUMNS = 100


class PostMaker:
    """Makes one post of each record, however broken. A row may hold many records."""

    def __init__(
        self, source: str, layouts: Layouts, unit: str, folder: str, distinct_ids: bool
    ) -> None:
        self._file = self._source = source
        self._layouts = layouts
        self._columns: ColumnFinder = layouts.columns
        self._unit = unit
        self._folder = folder
        self._distinct_ids = distinct_ids
        self._line = self._count = 0
        self._found_posts = self._rows_are_posts = self._has_own_source_column = False
        self._export_has_ids = False
        self._first_problem: ValueError | None = None

    def posts(self, rows: Iterator[Row]) -> Iterator[Post]:
        """Raises ValueError if none of the first records has a text: that is the file's fault."""
        posts = chain.from_iterable(map(self._posts_of_row, rows))
        waiting = []
        for post in posts:
            waiting.append(post)
            if self._found_posts or len(waiting) == _ROWS_TO_FIND_COLUMNS:
                break
        if self._first_problem and not self._found_posts:
            raise self._first_problem
        yield from waiting
        yield from posts

    def _posts_of_row(self, row: Row) -> Iterator[Post]:
        self._line = row.line
        self._source = f"{self._file}#{row.sheet}" if row.sheet else self._file
        if row.error:
            if row.error == UNDECODABLE:
                self._layouts.warn_once(f"some rows give errors, for {UNDECODABLE}")
            return iter([self._broken(row.fields, row.error)])
        if row.part == "records":
            return self._posts_of_part(row.fields)
        if row.part == "rest" and not self._is_own_post(row.fields):
            return iter(())
        return self._posts(row.fields, {}, None)

    def _posts_of_part(self, part: Record) -> Iterator[Post]:
        """A list that holds no posts, such as a chat's members, is no fault while another does."""
        inside = nesting.wrapped(part, {}, self._is_post)
        if not inside and not self._first_problem:
            self._first_problem = ValueError(self._columns.no_text_among(part))
        return self._posts_inside(inside, None)

    def _posts(self, record: Record, around: Around, parent: Post | None) -> Iterator[Post]:
        try:
            posts, inside = self._read(record, around)
        except ValueError as problem:
            self._first_problem = self._first_problem or problem
            posts, inside = [self._broken(record, str(problem))], {}
        for post in posts:
            if parent:
                post.parent_id = post.parent_id or parent.id
                post.community = post.community or parent.community
            yield post
        if inside:
            yield from self._posts_inside(inside, posts[0] if posts else parent)

    def _posts_inside(self, inside: Inside, parent: Post | None) -> Iterator[Post]:
        outer = self._source
        for key, lists in inside.items():
            if parent and not nesting.continues_the_thread(key):
                self._source = outer if outer.endswith(f"#{key}") else f"{outer}#{key}"
            for record, around in ((r, inner.around) for inner in lists for r in inner.records):
                if isinstance(record, dict):
                    yield from self._posts(record, around, parent)
                else:
                    yield self._broken({}, "not a JSON object")
            self._source = outer

    def _read(self, record: Record, around: Around) -> tuple[list[Post], Inside]:
        """A record's own posts, and the records inside it. Raises ValueError."""
        export = self._export(record, around)
        if not export and (recorded := self._recorded(record)) is not None:
            return recorded, {}
        if not export and not self._is_own_post(record):
            inside = nesting.wrapped(record, around, self._is_post)
            if not inside and not self._found_posts:
                inside = nesting.reshaped(record, self._is_post)
            if not inside and (self._rows_are_posts or not nesting.is_empty_envelope(record)):
                raise ValueError(self._columns.no_text_among(record))
            return [], inside
        if inside := nesting.replies(record, around, self._is_post):
            record = {key: value for key, value in record.items() if key not in inside}
        if export:
            post = read_exported(export, record, around, self._folder, self._source)
            self._export_has_ids |= bool(post.id)
            post.id = post.id or self._stand_in(record)
            self._found_posts = True
            posts = [self._layouts.with_choices(post, record)]
        else:
            self._layouts.settle(record)
            self._found_posts = True
            self._rows_are_posts |= not around
            self._report_unread_lists(record)
            posts = self._layouts.read(record, self._source, self._stand_in(record))
            self._has_own_source_column |= "source" in posts[0].meta
        self._count += 1
        return posts, inside

    def _export(self, record: Record, around: Around) -> Export | None:
        export = None if self._columns.text_columns else export_of(record, around)
        # The user's own record may have an export's keys by chance, and its text elsewhere.
        if export and not has_text_field(export, record) and self._columns.has_text(record):
            return None
        return export

    def _recorded(self, record: Record) -> list[Post] | None:
        """Our own records and the platforms' need no columns found."""
        if self._columns.text_columns:
            return None
        try:
            posts = recorded_posts(record) if not _is_ours(record) else [self._restored(record)]
        except ValueError:
            self._found_posts = True  # a known form, only broken
            raise
        if posts is None:
            return None
        self._found_posts = True
        self._count += 1
        return [self._layouts.with_choices(post, post.meta) for post in posts]

    def _restored(self, record: Record) -> Post:
        is_users_row = self._has_own_source_column and "schema_version" not in record
        if is_users_row and record.get("source") not in PLATFORMS:
            record = record | {"source": self._source}  # or a deletion would miss its post
        return wire.restore(Post, record, source=self._source, id=self._stand_in(record))

    def _is_own_post(self, record: Record) -> bool:
        layout = self._layouts.of(record)
        return bool(layout and not nesting.is_status(layout.texts[0], record, bool(layout.id)))

    def _is_post(self, record: Record, around: Around) -> bool:
        if self._columns.has_text(record):
            return True
        return not self._columns.text_columns and (
            _is_ours(record) or bool(export_of(record, around)) or is_recording(record)
        )

    def _report_unread_lists(self, post: Record) -> None:
        if self._count < _ROWS_TO_FIND_COLUMNS:
            for key in nesting.wrapped(post, {}, self._is_post):
                self._layouts.warn_once(f"the texts under {key[:40]!r} are not scored")

    def _broken(self, record: Record, problem: str) -> Post:
        stand_in = self._stand_in(record)
        self._count += 1
        id_name = self._layouts.id_name or ""
        if not id_name:  # the first row of a file may be broken too
            with suppress(ValueError):
                id_name = self._columns.id(record) or ""
        return Post(
            source=self._source,
            id=as_text(field_at(record, id_name)).strip() or stand_in,
            meta={k: value for k, value in record.items() if k != id_name and not is_huge(value)},
            error=f"{self._unit} {self._line}: {problem}",
        )

    def _stand_in(self, record: Record) -> str:
        """An id for the next record. Among real ids, a bare number could be another row's."""
        prefix = "row-" if self._layouts.id_name or self._export_has_ids else ""
        checksum = f"~{zlib.crc32(ascii(record).encode()):08x}" if self._distinct_ids else ""
        return f"{prefix}{self._count + 1}{checksum}"


def _is_ours(record: Record) -> bool:
    if record.get("op") == "delete" and "id" in record and len(record) <= 3:
        return True
    return type(record.get("schema_version")) is int and {"source", "op"} <= record.keys()
