"""Answers for use outside symstat: plain SymPy, NumPy functions, source in Python and R, SciPy laws."""
