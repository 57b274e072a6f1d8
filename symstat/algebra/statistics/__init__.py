"""Statistics and densities in canonical forms, and the partitions that statistics make."""
