"""How the bundled models and tables are built. None of this is in the wheel."""
