"""The rules for models in vectors and matrices, each standing in for the scalar rule of its name."""
