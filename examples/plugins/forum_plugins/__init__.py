"""An example source and classifier for unbarb."""
