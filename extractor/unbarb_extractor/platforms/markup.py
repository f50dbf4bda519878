"""Get from the way a platform stores a text to what its author wrote."""


def unescape(text: str) -> str:
    """X, Reddit and Slack escape these three alone, so "&copy=1" in a link must stay as it is."""
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
