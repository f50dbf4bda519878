"""Train and export the networks of a cascade, for `train fast` and for the recipe."""
