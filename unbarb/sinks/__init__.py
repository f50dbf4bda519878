"""Where results go: the built-in sinks, and the group that delivers to all of a run's."""
