"""What is put before an agent besides memory, and how much of its window that takes."""
