"""Densities that are in no book: random kernels, which symstat must normalise, and tables of chances."""

from hunt.formulas import mentions, put
from hunt.models import Model, Span

# A support, carriers on it, and statistics whose product with -theta keeps the integral finite.
KERNELS = (
    (Span("x", "0"), ("1", "x", "x^2", "1 + x", "sqrt(x)", "1 + x^2", "x^c"), ("x", "x^2", "sqrt(x)", "x^3")),
    (Span("x", "1"), ("1", "1/x", "x - 1", "x"), ("x", "x - 1", "2*x")),
    (Span("x", "0", "1"), ("1", "x", "1 - x", "1 + x", "x^c"), ("x", "-log(x)", "-x", "-log(1 - x)")),
    (Span("x"), ("1", "x^2", "1 + x^2", "exp(x)"), ("x^2", "x^4", "(x - 1)^2")),
    (Span("x", "0", whole=True), ("1", "x + 1", "1/factorial(x)", "(x + 1)*(x + 2)"), ("x", "2*x")),
    (Span("x", "0", "2", whole=True), ("1", "x + 1", "2^x", "1 + c*x"), ("x", "x^2", "I(x = 1)", "c*x")),
    (Span("x", "1", "3", whole=True), ("1", "x", "1/x"), ("x", "log(x)", "abs(x - 2)", "(x - c)^2")),
    (Span("x", "-1", "1", whole=True), ("1", "2 + x"), ("x", "x^2", "x + c*x^2")),
)
TABLES = (
    ("u", "u", "1 - 2*u"), ("u^2", "2*u*(1 - u)", "(1 - u)^2"), ("u", "u^2", "1 - u - u^2"),
    ("1/2", "u", "1/2 - u"), ("u/2", "3*u/2", "1 - 2*u"), ("(1 - u)/2", "u", "(1 - u)/2"),
    ("(2 + u)/4", "(1 - u)/4", "(1 - u)/4", "u/4"), ("u", "u*(1 - u)", "(1 - u)^2"),
    ("(1 - u)/6", "(1 + u)/6", "(2 - u)/6", "(2 + u)/6"), ("u*(1 - u)", "1 - u + u^2"),
)  # fmt: skip


def kernel(rng):
    support, carriers, statistics = rng.choice(KERNELS)
    density = put("h*exp(-theta*t)", h=rng.choice(carriers), t=rng.choice(statistics))
    known = (Span("c", "0", closed=True),) if mentions(density, "c") else ()
    span = rng.choice([Span("theta", "1/4", "4", closed=True), Span("theta", "1/2", "3")])
    return Model(density, support, (span,), known, normalize=True)


def table(rng):
    chances, first = list(rng.choice(TABLES)), rng.choice([0, 0, 1, -1])
    rng.shuffle(chances)
    cells = [f"({put(chance, u='theta')})*I(x = {first + k})" for k, chance in enumerate(chances)]
    support = Span("x", str(first), str(first + len(chances) - 1), whole=True)
    return Model(" + ".join(cells), support, (Span("theta", "0", "1/2"),))


def special_shape(rng):
    """A constant at some of whose values the family is of another kind."""
    density, support, parameter, constant = rng.choice(
        [
            ("exp(-abs(x - theta)^c)/(2*Gamma(1 + 1/c))", Span("x"), Span("theta"), Span("c", "0")),
            ("c*theta*x^(c - 1)*exp(-theta*x^c)", Span("x", "0"), Span("theta", "0"), Span("c", "0")),
            ("phi((x - theta)/theta^c)/theta^c", Span("x"), Span("theta", "0"), Span("c")),
            ("(1 + c*theta*x)/2", Span("x", "-1", "1"), Span("theta", "-1", "1"), Span("c", "0", "1", True)),
            ("c*phi(x) + (1 - c)*phi(x - theta)", Span("x"), Span("theta"), Span("c", "0", "1", True)),
        ]
    )
    return Model(density, support, (parameter,), (constant,))


KINDS = [kernel, table, special_shape] * 2
