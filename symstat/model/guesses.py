"""What people call a question before they know our name for it, and the call that answers it."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

_CALLS = {
    "test(null, method='lr')": "lrt lr glrt lr_test likelihood_ratio likelihood_ratio_test",
    "test(null, alternative, method='np')": "np neyman_pearson most_powerful mp_test",
    "test(null, alternative, method='ump')": "ump ump_test",
    "test(null, method='umpu')": "umpu",
    "test(null, method='wald')": "wald wald_test",
    "test(null, method='score')": "score_test rao_test",
    "test(null).p_value()": "p_value pvalue",
    "test(null).power()": "power power_function",
    "test(null).region()": "rejection_region critical_region",
    "moment_estimator()": "mom mme moments method_of_moments",
    "distribution('X1').cdf('x')": "cdf",
    "distribution('X1').pdf('x')": "pdf pmf",
    "distribution('X1').quantile(p)": "quantile ppf median",
    "expectation('X1')": "mean e ev expect expected_value",
    "variance('X1')": "var std sd",
    "covariance(W, V)": "cov corr correlation",
    "probability('X1 > 1')": "p pr prob",
    "information()": "fisher fisher_information fisher_info info",
    "crlb()": "cramer_rao cramer_rao_bound crb lower_bound",
    "umvue()": "mvue mvu best_unbiased lehmann_scheffe",
    "mle()": "ml maximum_likelihood estimate",
    "log_likelihood()": "loglik loglike loglikelihood logl",
    "sufficient()": "sufficient_statistic factorize factorise factorization",
    "interval()": "ci confint confidence_interval",
    "interval(prior=...)": "credible_interval hpd",
    "bayes_estimator(prior)": "bayes posterior_mean",
    "posterior(prior).mode()": "map",
    "jeffreys_prior()": "jeffreys",
    "has_mlr()": "mlr",
    "limit_distribution(W)": "delta_method asymptotic_distribution clt",
    "asymptotic_variance(W)": "avar",
    "relative_efficiency(W, V)": "are",
    "are_independent(T, U)": "basu independent",
    "kl_divergence(other)": "kl",
    "simulate(size)": "sample rvs",
    "mle().evaluate(data)": "evaluate",
}
_BY_GUESS = {guess: call for call, guesses in _CALLS.items() for guess in guesses.split()}


def advice(guess: str, names: Iterable[str]) -> str:
    """A sentence that leads from a name which a model lacks to the one that it has; empty if none is near."""
    typed, public = guess.lower(), [name for name in names if not name.startswith("_")]
    near = [name for name in public if name in (typed, "is_" + typed)]
    if not near and typed in _BY_GUESS and _BY_GUESS[typed].partition("(")[0] in public:
        return f"Ask .{_BY_GUESS[typed]}."
    near = near or [name for name in public if name in typed.split("_")]
    near = near or difflib.get_close_matches(typed, public, cutoff=0.7)
    return f"Did you mean {' or '.join(near)}?" if near else ""
