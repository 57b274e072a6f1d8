import inspect
import math

import pytest
from scipy import stats

import symstat as ss
from symstat import families

A, B, C, P = 1.7, 2.3, 0.6, 0.3
PLACED = {"location": C, "scale": B}
SHAPED = {"shape": A, "scale": B}
ORACLES = {
    "Normal": ({"mean": C, "var": 4}, stats.norm(C, 2)),
    "Cauchy": (PLACED, stats.cauchy(C, B)),
    "Laplace": (PLACED, stats.laplace(C, B)),
    "Logistic": (PLACED, stats.logistic(C, B)),
    "Gumbel": (PLACED, stats.gumbel_r(C, B)),
    "HyperbolicSecant": (PLACED, stats.hypsecant(C, B)),
    "StudentT": ({"df": A, **PLACED}, stats.t(A, C, B)),
    "SkewNormal": ({"shape": A, **PLACED}, stats.skewnorm(A, C, B)),
    "GeneralizedNormal": ({"shape": A, **PLACED}, stats.gennorm(A, C, B)),
    "Exponential": ({"rate": A}, stats.expon(scale=1 / A)),
    "ShiftedExponential": (PLACED, stats.expon(C, B)),
    "Gamma": ({"shape": A, "rate": B}, stats.gamma(A, scale=1 / B)),
    "ChiSquared": ({"df": A}, stats.chi2(A)),
    "Chi": ({"df": A}, stats.chi(A)),
    "InverseGamma": (SHAPED, stats.invgamma(A, scale=B)),
    "GeneralizedGamma": ({"power": C, **SHAPED}, stats.gengamma(A, C, scale=B)),
    "Weibull": (SHAPED, stats.weibull_min(A, scale=B)),
    "Frechet": (SHAPED, stats.invweibull(A, scale=B)),
    "Rayleigh": ({"scale": B}, stats.rayleigh(scale=B)),
    "Maxwell": ({"scale": B}, stats.maxwell(scale=B)),
    "Nakagami": ({"shape": A, "spread": 4}, stats.nakagami(A, scale=2)),
    "HalfNormal": ({"scale": B}, stats.halfnorm(scale=B)),
    "HalfCauchy": ({"scale": B}, stats.halfcauchy(scale=B)),
    "LogNormal": ({"meanlog": C, "sdlog": A}, stats.lognorm(A, scale=math.exp(C))),
    "LogLogistic": (SHAPED, stats.fisk(A, scale=B)),
    "InverseGaussian": ({"mean": A, "shape": B}, stats.invgauss(A / B, scale=B)),
    "Levy": ({"scale": B}, stats.levy(scale=B)),
    "Pareto": (SHAPED, stats.pareto(A, scale=B)),
    "Lomax": (SHAPED, stats.lomax(A, scale=B)),
    "Burr": ({"c": A, "k": B}, stats.burr12(A, B)),
    "BetaPrime": ({"a": A, "b": B}, stats.betaprime(A, B)),
    "FisherF": ({"df1": A, "df2": B}, stats.f(A, B)),
    "Gompertz": ({"shape": A, "rate": B}, stats.gompertz(A, scale=1 / B)),
    "Uniform": ({"low": C, "high": B}, stats.uniform(C, B - C)),
    "Beta": ({"a": A, "b": B}, stats.beta(A, B)),
    "PowerFunction": (SHAPED, stats.powerlaw(A, scale=B)),
    "Triangular": ({"mode": P}, stats.triang(P)),
    "VonMises": ({"direction": C, "concentration": A}, stats.vonmises(A, C)),
    "Bernoulli": ({"p": P}, stats.bernoulli(P)),
    "Binomial": ({"trials": 7, "p": P}, stats.binom(7, P)),
    "BetaBinomial": ({"trials": 7, "a": A, "b": B}, stats.betabinom(7, A, B)),
    "Poisson": ({"mean": A}, stats.poisson(A)),
    "Geometric": ({"p": P}, stats.geom(P)),
    "NegativeBinomial": ({"successes": A, "p": P}, stats.nbinom(A, P)),
    "Logarithmic": ({"p": P}, stats.logser(P)),
    "Zeta": ({"power": B}, stats.zipf(B)),
    "DiscreteUniform": ({"high": 7}, stats.randint(1, 8)),
}
# SciPy lacks these, so each has a point and its density there.
POINTS = {
    "Lindley": ({"rate": 1}, 1, math.exp(-1)),
    "Kumaraswamy": ({"a": 2, "b": 3}, 0.5, 3 * 0.75**2),
    "ZeroTruncatedPoisson": ({"rate": 2}, 1, 2 / math.expm1(2)),
}


def density(name, values, point):
    names = {slot: f"v{k}" for k, slot in enumerate(values)}
    model = getattr(ss, name)(**names, n=1)
    return float(model.likelihood().evaluate([point], at={names[slot]: v for slot, v in values.items()}))


@pytest.mark.parametrize("name", ORACLES)
def test_densities_agree_with_scipy(name):
    values, law = ORACLES[name]
    point = float(law.ppf(0.8))
    expected = law.pmf(point) if hasattr(law, "pmf") else law.pdf(point)
    assert density(name, values, point) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("name", POINTS)
def test_other_densities(name):
    assert density(name, *POINTS[name][:2]) == pytest.approx(POINTS[name][2])


def test_every_family_is_exported_tested_and_keyword_only():
    found = {name: f for name, f in inspect.getmembers(families, inspect.isfunction) if name[0].isupper()}
    assert set(found) == {*ORACLES, *POINTS} <= set(ss.__all__)
    assert not any(inspect.getfullargspec(f).args for f in found.values())


@pytest.mark.parametrize(
    ("model", "params", "known"),
    [
        (lambda: ss.Normal(mean="t", sd="t"), "t > 0", "()"),
        (lambda: ss.Normal(mean="mu", sd="s", known="s"), "mu real", "s > 0"),
        (lambda: ss.Normal(mean=0, var="sigma^2"), "sigma^2 > 0", "()"),
        (lambda: ss.Uniform(low="a", high=1), "a < 1", "()"),
        (lambda: ss.Bernoulli(p="p", params="0 <= p <= 1/2"), "0 <= p <= 1/2", "()"),
    ],
)
def test_bare_names_take_their_natural_ranges(model, params, known):
    e = model()._setting.experiment
    assert (ss.text(e.params), ss.text(e.known)) == (params, known)


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        (lambda: ss.Gamma(shape="a"), "exactly one"),
        (lambda: ss.Gamma(shape="a", rate=1, scale=1), "exactly one"),
        (lambda: ss.Normal(mean="2*mu", sd=1), "declare mu"),
        (lambda: ss.Normal(mean=0, sd=-1), "sd > 0"),
        (lambda: ss.Poisson(mean="a) + (b"), "In mean"),
        (lambda: ss.Poisson(mean="a", rate=1), "no argument 'rate'"),
    ],
)
def test_bad_arguments(model, complaint):
    with pytest.raises(ss.InputError, match=complaint):
        model()
