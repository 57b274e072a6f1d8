"""A case with other names for its symbols, and with its density written another way."""

import re
import zlib
from types import SimpleNamespace

import sympy as sp

import symstat as ss

_QUOTED = re.compile(r"'[^']*'")
_NEW = ["zeta_z", "w", "upsilon", "rho_r", "omega", "kappa", "gamma", "Delta", "c_c", "alpha_a"]
_SPELLINGS = (
    lambda f: sp.expand_power_exp(
        sp.expand_power_base(sp.expand(f, multinomial=False, mul=False, log=False))
    ),
    lambda f: sp.Mul(
        *(sp.exp(sp.expand(p.exp)) if isinstance(p, sp.exp) else p for p in sp.Mul.make_args(f))
    ),
    lambda f: sp.Mul(
        *(sp.exp(p.exp * sp.log(p.base), evaluate=False) if _is_steep(p) else p for p in sp.Mul.make_args(f))
    ),
    lambda f: sp.together(
        f.rewrite(sp.factorial) if f.has(sp.beta) else f.replace(sp.factorial, lambda k: sp.gamma(k + 1))
    ),
    sp.expand_mul,
)


def _is_steep(power):
    return power.is_Pow and power.base.is_positive and not power.exp.is_number


def can_be_disguised(case):
    """Plain text only, where every name is a whole word."""
    plain = (
        case["model"].isascii()
        and "\\" not in case["model"] + case["ask"]
        and "sp." not in case["model"] + case["ask"]
    )
    valid = case.get("raises") != "InputError" and not case["id"].startswith("notation")
    scalar = not case["id"].startswith("matrices")  # a prime would end a quotation, and N_p is one word
    return plain and valid and scalar and "ss.Model('" in case["model"]


def renamed(case, model):
    """The parameters and constants get names that sort in another order, and x becomes v."""
    e = model._setting.experiment
    words = set(re.findall(r"[A-Za-z_]\w*", case["model"] + case["ask"]))
    names = sorted(r.symbol.name for r in e.params + e.known if re.fullmatch(r"[a-z]+", r.symbol.name))
    if "~" in case["model"]:
        # There the letters carry meaning: Bin(n, p) is one observation, and a_k ends a list.
        subscripts = {word.partition("_")[2] for word in words}
        names = [name for name in names if name not in {"i", "n", *subscripts}]
    free = [name for name in _NEW if name not in words and f"{name}_i" not in words]
    if "X_ij" in words:
        free = [name for name in free if "_" not in name]  # zeta_z would have the index z
    rule = {old + mark: new + mark for old, new in zip(names, free, strict=False) for mark in ("", "0", "1")}
    rule = {old: new for old, new in rule.items() if old in names or old not in model._setting.scope.names}
    if not words & {"v", "V"} and "x" in model._setting.scope.names:
        rule |= {"x": "v"} | {
            word: "V" + word[1:] for word in words if re.fullmatch(r"X(\d*|n|bar|_\w*)", word)
        }

    def formula(text):
        return re.sub(r"(?<![A-Za-z_])[A-Za-z]\w*", lambda word: rule.get(word[0], word[0]), text)

    def inside(quoted):
        return formula(quoted[0])

    def keys(thing, at=False):
        if isinstance(thing, dict):
            return {rule.get(key, key): keys(value, at or key == "at") for key, value in thing.items()}
        if at and isinstance(thing, str):
            return formula(thing)  # what an unknown function is, at a point
        return [*map(keys, thing)] if isinstance(thing, list) else thing

    def code(text):
        return re.sub(
            r"(?<=[(, ])(\w+)(?==\d)", lambda word: rule.get(word[0], word[0]), _QUOTED.sub(inside, text)
        )

    return keys(case) | {"model": code(case["model"]), "ask": code(case["ask"])}


def rearranging(case):
    """A stand-in for the package, whose `Model` is built again from another spelling of its density."""
    spell = _SPELLINGS[zlib.crc32(case["id"].encode()) % len(_SPELLINGS)]

    def model(density, *arguments, **options):
        first = ss.Model(density, *arguments, **options)
        if (
            options.keys() & {"latent", "normalize"}
            or "I(" in density
            or len(arguments) + ("support" in options) == 0
        ):
            return first
        return ss.Model(ss.text(spell(first.density)), *arguments, **options)

    return SimpleNamespace(**{**vars(ss), "Model": model})
