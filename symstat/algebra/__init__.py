"""Signs, zero tests, the normal form of a density, and tidying."""
