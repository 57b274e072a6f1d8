"""Chapter 4: many normal means, and the James-Stein estimator."""

import symstat as ss

means = ss.Model("X_i ~ N(theta_i, 1)")
means.risk("X_i").show()

# Shrinking by a fixed factor helps only near 0.
means.assume("0 < c < 1").risk("c*X_i").show()

# The data overstate the length of theta, which suggests how far to shrink.
means.umvue("sum(theta_i^2, i)").show()

# So does the Bayes estimator, whose factor can be estimated from the sum of squares.
means.bayes_estimator("theta_i ~ N(0, tau2)").show()

james_stein = "(1 - (n - 2)/sum(X^2))*X_i"
means.risk(james_stein).show()
means.assume("c > 0").dominates("(1 - c/sum(X^2))*X_i", "X_i").show()
means.is_admissible("X_i").show()
means.is_minimax(james_stein).show()

# Shrinking towards the grand mean costs one dimension.
means.dominates("Xbar + (1 - (n - 3)/sum((X_i - Xbar)^2))*(X_i - Xbar)", "X_i").show()
