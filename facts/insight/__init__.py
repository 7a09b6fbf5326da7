"""What overviews and search read, across many repositories at once. It changes nothing."""
