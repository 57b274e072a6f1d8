"""Chapter 10 again, for any number of observations and coefficients."""

import symstat as ss

# Gauss-Markov, from two moments alone
plain = ss.LinearModel("A*beta", params="beta in R^p", known="A in R^(n x p)")
plain.blue().show()
print("\nIts covariance is", plain.variance(plain.blue()), end="\n\n")
plain.residual_variance().show()

# With correlated errors, ordinary least squares is no longer the best
correlated = ss.LinearModel(
    "A*beta", params="beta in R^p", known="A in R^(n x p); V in PD(n)", variance="sigma2*V"
)
for estimator in (correlated.gls(), correlated.ols()):
    print(f"\n{estimator}\n  has covariance {correlated.variance(estimator)}")

# With normal errors, least squares is best among all unbiased estimators, and the F test is exact
normal = ss.Model("Y ~ N_n(A*beta, v*I)", params="beta in R^p; v > 0", known="A in R^(n x p)")
normal = normal.assume("c in R^p; C in R^(q x p); d in R^q")
for answer in (normal.mle(), normal.umvue("v"), normal.test("C*beta = d"), normal.interval("c'*beta")):
    print()
    answer.show()
apart = normal.are_independent(normal.umvue("beta"), normal.umvue("v"))
print("\nThe two estimators are independent:", apart)

# Ridge regression is a posterior mean
ridge = ss.Model("Y ~ N_n(A*beta, v*I)", params="beta in R^p", known="A in R^(n x p); v > 0; tau > 0")
print("\nThe posterior mean is", ridge.posterior("beta ~ N_p(0, tau*I)").mean())

# Logistic regression
logistic = ss.Model("Y_i ~ Bernoulli(1/(1 + exp(-z_i'*beta)))", params="beta in R^p", covariates="z in R^p")
print()
logistic.information().show()
