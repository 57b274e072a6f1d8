"""`verify()`: the verdict on a user's claim."""
