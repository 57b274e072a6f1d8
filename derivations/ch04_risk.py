"""Chapter 4: risk, minimaxity and admissibility."""

import symstat as ss

coin = ss.Bernoulli(p="p")
equaliser = "(sum(X) + sqrt(n)/2)/(n + sqrt(n))"
coin.is_minimax(equaliser).show()
coin.is_minimax("Xbar").show()
coin.plot_risk("Xbar", equaliser, n=10)

ss.Exponential(scale="theta").is_admissible("Xbar").show()

normal = ss.Normal(mean="theta", sd=1)
normal.is_minimax("Xbar").show()
normal.is_admissible("Xbar").show()
