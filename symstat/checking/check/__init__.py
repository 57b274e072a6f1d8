"""`check()`: a numerical test for each kind of claim."""
