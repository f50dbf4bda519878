"""Everything that scores: the plugin wrapper, model folders and their runtimes."""
