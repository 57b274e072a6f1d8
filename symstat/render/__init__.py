"""Text and LaTeX out."""
