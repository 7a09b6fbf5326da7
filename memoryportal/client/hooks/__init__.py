"""`memoryportal hook`. It runs at every prompt and edit, so it imports as little as it can."""
