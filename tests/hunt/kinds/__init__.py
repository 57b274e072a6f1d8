"""Each file lists its `KINDS`: functions of a random generator that return a `Model`."""
