"""The suites of problems that a chapter shares with a benchmark of outside optimisers."""
