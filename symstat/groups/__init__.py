"""Models with indexed parameters. Each rule asks the rules for a plain sample about one group, and sums."""
