"""Models that several test files ask about."""

import symstat as ss

NORMAL = ss.Model("phi((x - mu)/s)/s", "x real", "mu real; s > 0", known="c real")
UNIT_NORMAL = ss.Model("phi(x - mu)", "x real", "mu real")
EXPONENTIAL = ss.Model("b*exp(-b*x)", "x > 0", "b > 0", known="c real")
GAMMA = ss.Model("(k/u)^k*x^(k - 1)*exp(-k*x/u)/Gamma(k)", "x > 0", "u > 0; k > 0")
UNIFORM = ss.Model("1/h", "0 < x < h", "h > 0")
CAUCHY = ss.Model("1/(pi*(1 + (x - a)^2))", "x real", "a real")
POISSON = ss.Model("exp(-a)*a^x/x!", "x = 0, 1, ...", "a > 0")
BERNOULLI = ss.Model("p^x*(1 - p)^(1 - x)", "x in {0, 1}", "0 < p < 1")
GEOMETRIC = ss.Model("p*(1 - p)^x", "x = 0, 1, ...", "0 < p < 1")
WEDGE = ss.Model("b^2*exp(-b*y)", "0 < x < y", "b > 0")
