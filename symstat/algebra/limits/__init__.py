"""Leading terms and limits at the end of a range."""
