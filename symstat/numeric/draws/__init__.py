"""Random draws from any density, and the bootstrap."""
