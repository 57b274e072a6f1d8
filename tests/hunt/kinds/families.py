"""Textbook densities, with formulas in the place of their parameters, and perhaps the variable recoded."""

from dataclasses import replace

from hunt.formulas import mentions, put
from hunt.models import Model, Span

REAL, POSITIVE, UNIT = Span("x"), Span("x", "0"), Span("x", "0", "1")


def counts(low, high="oo"):
    return Span("x", str(low), str(high), whole=True)


# In these, L is any real number, A and B are positive, and P is a chance.
DENSITIES = (
    *[("exp(-(x - L)^2/(2*A))/sqrt(2*pi*A)", REAL), ("phi(x - L)", REAL), ("A*exp(-A*x)", POSITIVE)] * 2,
    *[("P^x*(1 - P)^(1 - x)", counts(0, 1)), ("exp(-A)*A^x/factorial(x)", counts(0))] * 3,
    ("exp(-abs(x - L)/A)/(2*A)", REAL),
    ("A/(pi*(A^2 + (x - L)^2))", REAL),
    ("exp(-(x - L))/(1 + exp(-(x - L)))^2", REAL),
    ("exp(-(x - L) - exp(-(x - L)))", REAL),
    ("A^B*x^(B - 1)*exp(-A*x)/Gamma(B)", POSITIVE),
    ("A^2*x*exp(-A*x)", POSITIVE),
    ("2*A*x*exp(-A*x^2)", POSITIVE),
    ("A/(1 + x)^(A + 1)", POSITIVE),
    ("A/(A + x)^2", POSITIVE),
    ("A^2*(1 + x)*exp(-A*x)/(1 + A)", POSITIVE),
    ("A*x^(A - 1)", UNIT),
    ("A*(A + 1)*x^(A - 1)*(1 - x)", UNIT),
    ("2*P*x + 2*(1 - P)*(1 - x)", UNIT),
    ("P*I(x < 1) + (1 - P)*I(x >= 1)", Span("x", "0", "2")),
    ("1/A", Span("x", "0", "A")),
    ("B*x^(B - 1)/A^B", Span("x", "0", "A")),
    ("2*(A - x)/A^2", Span("x", "0", "A")),
    ("1/(2*A)", Span("x", "-A", "A")),
    ("1/A", Span("x", "A", "2*A")),
    ("1/A", Span("x", "L", "L + A")),
    ("A*exp(-A*(x - L))", Span("x", "L")),
    ("B*A^B/x^(B + 1)", Span("x", "A")),
    ("binomial(3, x)*P^x*(1 - P)^(3 - x)", counts(0, 3)),
    ("binomial(2, x)*P^x*(1 - P)^(2 - x)", counts(0, 2)),
    ("(P/2)^abs(x)*(1 - P)^(1 - abs(x))", counts(-1, 1)),
    ("P*(1 - P)^x", counts(0)),
    ("P*(1 - P)^(x - 1)", counts(1)),
    ("(x + 1)*P^2*(1 - P)^x", counts(0)),
    ("A^x/(factorial(x)*(exp(A) - 1))", counts(1)),
    ("x^(-A - 1)/zeta(A + 1)", counts(1)),
)
# A formula in a parameter u and perhaps a constant c, and the range of u.
LOCATIONS = (
    *[("u",)] * 5, ("u^2",), ("log(u)", "0"), ("u", "0", "oo", True), ("u", "-1", "2", True), ("u", "0"),
    ("c*u",), ("u + c",), ("u^3",), ("1/u", "0"), ("2*u - 1",), ("-u",),
)  # fmt: skip
SCALES = (
    *[("u", "0")] * 5, ("1/u", "0"), ("1/u", "0"), ("u^2", "0"), ("exp(u)",), ("u + 1", "0"), ("2*u", "0"),
    ("sqrt(u)", "0"), ("u^2 + 1",), ("u", "1", "oo", True), ("u", "1/2", "3", True), ("u/(1 - u)", "0", "1"),
    ("u + c^2", "0"), ("u^c", "0"), ("u", "0", "2"),
)  # fmt: skip
CHANCES = (
    *[("u", "0", "1")] * 5, ("1 - u", "0", "1"), ("u^2", "0", "1"), ("1/(1 + exp(-u))",), ("exp(-u)", "0"),
    ("u/2", "0", "1"), ("1/u", "1"), ("u", "1/4", "3/4", True), ("u/(1 + u)", "0"), ("(1 + u)/2", "-1", "1"),
    ("u", "1/n", "1"), ("u", "1/(n + 1)", "9/10", True), ("u", "0", "1/2"),
)  # fmt: skip
SLOTS = {
    "L": (LOCATIONS, ("0", "0", "1", "-1/2")),
    "A": (SCALES, ("1", "2", "1/2", "3")),
    "B": (SCALES, ("1", "2", "3", "1/2", "5/2")),
    "P": (CHANCES, ("1/2", "1/3")),
}


def family(rng, densities=DENSITIES):
    density, support = rng.choice(densities)
    slots = [slot for slot in SLOTS if mentions(f"{density} {support}", slot)]
    rng.shuffle(slots)
    names, params, parts = [rng.choice(["theta", "a"]), "b"], [], {}
    for slot in slots:
        formulas, numbers = SLOTS[slot]
        if rng.random() < (0.65 if params else 0.04):
            parts[slot] = rng.choice(numbers)
        elif params and params[0].low == "0" and not params[0].closed and rng.random() < 0.4:
            parts[slot] = params[0].name  # a curved family
        else:
            formula, *ends = rng.choice(formulas)
            params.append(Span(names[len(params)], *ends))
            parts[slot] = put(formula, u=params[-1].name)
    support = replace(support, low=put(support.low, **parts), high=put(support.high, **parts))
    known = (Span("c"),) if mentions(" ".join(parts.values()), "c") else ()
    return Model(put(density, **parts), support, tuple(params), known)


def recoded(rng):
    """The law of a one-to-one function of such a variable."""
    model = family(rng)
    low, high = model.support.low, model.support.high
    if model.discrete:
        by = rng.choice([1, 2, -1])
        ends = str(int(low) + by), high if high == "oo" else str(int(high) + by)
        return replace(model, density=put(model.density, x=f"x - {by}"), support=counts(*ends))

    def moved(form, end):
        return end if "oo" in end else put(form, u=end)

    # The old variable in the new one, the size of its slope, and the new ends.
    codes = [
        ("x/2", "1/2", moved("2*u", low), moved("2*u", high)),
        ("x - 1", "1", moved("u + 1", low), moved("u + 1", high)),
        ("-x", "1", "-oo" if high == "oo" else put("-u", u=high), "oo" if low == "-oo" else put("-u", u=low)),
    ]
    if model.support == REAL:
        codes += [("log(x)", "1/x", "0", "oo")] * 2
    if model.support == POSITIVE:
        codes += [("x^2", "2*x", "0", "oo"), ("1/x", "1/x^2", "0", "oo"), ("log(x)", "1/x", "1", "oo")]
        codes += [("exp(x)", "exp(x)", "-oo", "oo"), ("-log(x)", "1/x", "0", "1")]
    if model.support == UNIT:
        codes += [("1 - x", "1", "0", "1"), ("1/x", "1/x^2", "1", "oo"), ("exp(-x)", "exp(-x)", "0", "oo")]
    old, stretch, *ends = rng.choice(codes)
    density = put(model.density, x=old) + ("" if stretch == "1" else f"*({stretch})")
    return replace(model, density=density, support=Span("x", *ends))


def coin(rng):
    """One family in several spellings, not all of which show the sum as its statistic."""
    spellings = (
        ("P^x*(1 - P)^(1 - x)", counts(0, 1)),
        ("P^x*(1 - P)^(1 - x)", counts(0, 1)),
        ("P*x + (1 - P)*(1 - x)", counts(0, 1)),
        ("P*I(x < 1) + (1 - P)*I(x >= 1)", Span("x", "0", "2")),
        ("1/(1 + exp(-(2*x - 1)*L))", counts(0, 1)),
    )
    return family(rng, spellings)


def heavy_tailed(rng):
    """A law with no unknowns and few moments."""
    density, support = rng.choice(
        [
            ("A/(pi*(A^2 + x^2))", REAL),
            ("A/(2*(A + abs(x))^2)", REAL),
            ("A^2/(2*(A^2 + x^2)^(3/2))", REAL),
            ("x^(-A - 1)/zeta(A + 1)", counts(1)),
            ("A/((x + A)*(x + A + 1))", counts(0)),
        ]
    )
    return Model(put(density, A=rng.choice("1123")), support)


KINDS = [family] * 10 + [recoded] * 4 + [coin] * 2 + [heavy_tailed]
