"""Information, bounds and point estimators."""
