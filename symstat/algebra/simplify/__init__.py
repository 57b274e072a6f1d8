"""The form that a textbook prints."""
