"""The SymPy nodes that statistics needs: sums over a sample, tabled functions, and values with no formula."""
