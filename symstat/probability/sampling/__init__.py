"""The law of a statistic of a sample."""
