"""Users, tokens, enterprises, organizations and repositories, with their roles and policy."""
