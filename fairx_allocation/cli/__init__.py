"""The `fairx` command."""
