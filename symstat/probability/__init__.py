"""Kernels, expectations, sampling laws and conditioning."""
