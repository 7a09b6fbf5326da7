"""A shelf is one repository's facts or one user's preferences, ranked together."""
