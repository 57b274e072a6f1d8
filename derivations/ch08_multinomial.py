"""Chapter 8: the multinomial with k cells, from its likelihood to its tests and its Dirichlet posterior."""

import symstat as ss

counts = ss.Model("X ~ Multinomial(N, p_1, ..., p_k)")
counts.exponential_family().show()
counts.covariance("X_1", "X_2").show()
counts.mle().show()
counts.information().show()
counts.crlb("p_1 - p_2").show()
counts.umvue("sum(p_i^2, i)").show()

# Pearson's statistic is the score test, and G^2 is the likelihood-ratio test.
counts.test("p = p0", method="score").show()
counts.test("p = p0", method="lr").show()
counts.expectation("sum((X_i - N*p_i)^2/(N*p_i), i)").show()

posterior = counts.posterior("p ~ Dirichlet(a_1, ..., a_k)")
posterior.show()
posterior.mean().show()

# This Bayes estimator has a constant risk.
counts.risk("(X_i + sqrt(N)/k)/(N + sqrt(N))").show()
