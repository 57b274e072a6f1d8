"""Users' numbers and tables, as exact columns."""
