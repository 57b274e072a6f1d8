"""Answers, and the asking of the questions that lead to them."""
