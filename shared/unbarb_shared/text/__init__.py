"""One reading of a text, shared by the classifier and the neutralizer."""

from unbarb_shared.text.any_language import tidy
from unbarb_shared.text.sentences import sentences
from unbarb_shared.text.tokens import Token, normalize, tokenize

__all__ = ["Token", "normalize", "sentences", "tidy", "tokenize"]
