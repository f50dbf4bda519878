"""The shapes of the files that chat and forum services export. `files/exports.py` reads them.

A name may be nested (`author.name`) and may list others to fall back on (`raw|cooked`). `^.name` is
a field of the object around the record, and `$folder` is the name of the file's folder.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from unbarb_extractor.platforms import markup


@dataclass(frozen=True, eq=False)
class Export:
    """Where one kind of record keeps each part of a post."""

    keys: tuple[str, ...]
    """The keys that tell such a record from any other."""
    text: tuple[str, ...]
    """All that is shown of a post, in order. `list.*.name` is that field of every item."""
    needs: str = ""
    """A field that the record must have, where the keys alone are not enough."""
    stored_as: Mapping[str, Callable[[str], str]] = field(default_factory=dict)
    """How to get the plain text of a field, by its name."""
    id: tuple[str, ...] = ("id",)
    """Joined with colons."""
    author: str = ""
    created_at: str = ""
    community: str = ""
    parent_id: str = ""
    source: str | None = None


_DISCORD_CHAT_EXPORTER_AND_API = Export(
    keys=("id", "type", "timestamp", "content", "author"),
    needs="author.name|author.username",
    text=("content", "embeds.*.title", "embeds.*.description"),
    author="author.name|author.username",
    created_at="timestamp",
    community="^.channel.name|channel_id",
    parent_id="reference.messageId|message_reference.message_id",
)
_DISCORD_PACKAGE = Export(
    keys=("ID", "Timestamp", "Contents", "Attachments"),
    text=("Contents",),
    id=("ID",),
    created_at="Timestamp",
    community="$folder",
)
_SLACK = Export(
    keys=("type", "ts", "text|subtype"),
    needs="user|subtype|bot_id",
    text=("text", "attachments.*.text"),
    stored_as={"text": markup.unescape, "attachments.*.text": markup.unescape},
    id=("id|ts",),
    author="user_profile.name|user|username",
    created_at="ts",
    community="channel.name|channel|$folder",
    parent_id="thread_ts",
)
_TELEGRAM_CHAT = Export(
    keys=("id", "type", "date", "text", "from_id|actor_id|text_entities|date_unixtime"),
    text=("text", "poll.question", "poll.answers.*.text"),
    author="from|actor",
    created_at="date_unixtime|date",  # `date` is in the exporter's own time zone
    community="^.name",
    parent_id="reply_to_message_id",
)
_TELEGRAM_ACCOUNT = replace(  # each chat counts its messages from 1
    _TELEGRAM_CHAT, needs="^.chats|^.left_chats", id=("^.id", "id")
)
_MESSENGER_AND_INSTAGRAM = Export(
    keys=("sender_name", "timestamp_ms"),
    text=("content",),
    stored_as=dict.fromkeys(("content", "sender_name", "^.title"), markup.from_meta_json),
    author="sender_name",
    created_at="timestamp_ms",
    community="^.title|$folder",
)
_MASTODON_OUTBOX = Export(
    keys=("type", "object", "published|actor"),
    needs="object.content|^.orderedItems",  # a boost holds only a link, and is `skipped`
    text=("object.summary", "object.content", "object.attachment.*.name"),
    stored_as={"object.content": markup.from_html},
    id=("object.id|id",),
    author="object.attributedTo|actor",
    created_at="object.published|published",
    parent_id="object.inReplyTo",
)
_MASTODON_API = Export(
    keys=("content", "account", "spoiler_text"),
    text=(
        "reblog.spoiler_text|spoiler_text",
        "reblog.content|content",
        "media_attachments.*.description",
    ),
    stored_as=dict.fromkeys(("content", "reblog.content"), markup.from_html),
    author="account.acct",
    created_at="created_at",
    parent_id="in_reply_to_id",
)
_YOUTUBE_API = (
    Export(
        keys=("snippet",),
        needs=f"{at}.textOriginal|{at}.textDisplay",
        text=(f"{at}.textOriginal|{at}.textDisplay",),
        stored_as={f"{at}.textDisplay": markup.from_html},
        id=("id|snippet.topLevelComment.id",),
        author=f"{at}.authorDisplayName",
        created_at=f"{at}.publishedAt",
        community=f"snippet.videoId|{at}.videoId|snippet.channelId",
        parent_id=f"{at}.parentId",
    )
    for at in ("snippet.topLevelComment.snippet", "snippet")  # a thread, and a reply in it
)
_YOUTUBE_TAKEOUT = Export(
    keys=("Comment ID", "Channel ID", "Comment Text|Comment text"),
    text=("Comment Text|Comment text",),
    stored_as=dict.fromkeys(("Comment Text", "Comment text"), markup.from_takeout),
    id=("Comment ID",),
    author="Channel ID",
    created_at="Comment Create Timestamp|Comment create timestamp",
    community="Video ID",
    parent_id="Parent Comment ID|Parent comment ID",
)
_DISCOURSE_API = Export(
    keys=("cooked", "username|post_number"),
    text=("raw|cooked",),
    stored_as={"cooked": markup.from_html},
    author="username",
    created_at="created_at",
    community="category_slug|category_id|^.category_id|topic_slug",
)
_DISCOURSE_ARCHIVE = Export(
    keys=("topic_title", "categories", "post_raw|post"),
    text=("post_raw|post",),
    id=("url",),
    created_at="created_at",
    community="categories",
)
_TWARC_CSV = Export(
    keys=("id", "conversation_id", "text", "author.username"),
    text=("text",),
    stored_as={"text": markup.from_twarc_csv},
    author="author.username",
    created_at="created_at",
    parent_id="referenced_tweets.replied_to.id",
    source="x",
)

EXPORTS = (
    _DISCORD_CHAT_EXPORTER_AND_API,
    _DISCORD_PACKAGE,
    _SLACK,
    _TELEGRAM_ACCOUNT,
    _TELEGRAM_CHAT,
    _MESSENGER_AND_INSTAGRAM,
    _MASTODON_OUTBOX,
    _MASTODON_API,
    *_YOUTUBE_API,
    _YOUTUBE_TAKEOUT,
    _DISCOURSE_API,
    _DISCOURSE_ARCHIVE,
    _TWARC_CSV,
)
"""The first that fits a record is used."""

WITHOUT_POSTS = {
    ("channels.json", "users.json"): "channels.json users.json groups.json dms.json mpims.json "
    "integration_logs.json canvases.json lists.json file_conversations.json "
    "huddle_transcripts.json org_users.json",
    ("outbox.json", "actor.json"): "actor.json likes.json bookmarks.json",
    ("channel.json", "messages.*"): "channel.json",
    ("index.json", "*/channel.json"): "index.json",
}
"""In a folder that has all of a key's files, the files of its value hold no posts."""
