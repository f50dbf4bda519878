"""Every margin by which scores and risks are judged, chosen on rewrites of training posts."""

# Shares of a label's threshold, so that they follow the model and the policy.
NEAR = 0.8
"""From here a score is doubtful."""
POSSIBLE = 0.6
"""From here a post may well be what the label says."""
FAINT = 0.3
"""Under this, the model sees no sign of the label."""
TRACE = 0.15
"""Under this, the model is sure that the label does not apply."""

# The highest chances that the critic may give to a text that is shown.
MOST_ABUSIVE = 0.08
MOST_ABUSIVE_IF_CALM = 0.2
MOST_ABUSIVE_IF_CUT = 0.3
MOST_ABUSIVE_BY_WORDS = 0.3
MOST_BROKEN = 0.3
MOST_BROKEN_IF_CUT = 0.9
MOST_BUILD_UP = 0.42
MOST_BUILD_UP_IN_ONE_SENTENCE = 0.6
