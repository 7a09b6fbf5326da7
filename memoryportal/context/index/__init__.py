"""The searchable index of a repository's default branch."""
