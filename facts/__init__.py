"""Facts and preferences: storing, recalling, reviewing, curating, exchanging and expiring them."""
