"""What each answer and each refusal asserts, so that `check()` can test it from the density alone."""
