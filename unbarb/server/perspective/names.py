"""From the names that callers use for attributes and languages to ours."""

import re

_LABELS = {
    "TOXICITY": "toxic",
    "TOXICITY_FAST": "toxic",
    "SEVERE_TOXICITY": "severe_toxic",
    "IDENTITY_ATTACK": "identity_hate",
    "INSULT": "insult",
    "PROFANITY": "obscene",
    "THREAT": "threat",
    "SEXUALLY_EXPLICIT": "sexual",
}
_ATTRIBUTE = re.compile(rf"({'|'.join(_LABELS)})(?:_EXPERIMENTAL)?(?:@\d{{1,9}})?")
_OTHER_CODES = {"in": "id", "cmn": "zh", "": "und"}  # Java still sends "in"


def label_for(attribute: str) -> str | None:
    """The label behind an attribute such as TOXICITY, INSULT_EXPERIMENTAL or TOXICITY@6."""
    found = _ATTRIBUTE.fullmatch(attribute)
    return _LABELS[found[1]] if found else None


def language_for(tag: str) -> str:
    """Our code for a tag such as en-US, pt_BR or zh-Hant. Only Hindi's script changes it."""
    language, _, rest = tag.strip().lower().replace("_", "-").partition("-")
    if language == "hi" and rest.partition("-")[0] == "latn":
        return "hi-Latn"
    return _OTHER_CODES.get(language, language)
