"""The `olnt` command."""
