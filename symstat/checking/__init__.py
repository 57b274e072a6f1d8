"""Confirming our answers, and judging the user's."""
