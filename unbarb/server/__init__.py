"""`unbarb serve`: Perspective's protocol, the native API and the live page."""
