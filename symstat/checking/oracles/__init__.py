"""Numbers from the density alone, which share no rule with the derivations."""
