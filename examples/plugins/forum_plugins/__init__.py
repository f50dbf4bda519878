"""An example source, classifier and sink for unbarb."""
