"""First-order chains: each observation is drawn given the one before it."""
