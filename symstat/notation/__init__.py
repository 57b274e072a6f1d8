"""Text in: formulas and declarations are parsed, never executed."""
