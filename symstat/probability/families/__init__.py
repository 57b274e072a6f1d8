"""The named laws, recognised from the shape of a density."""
