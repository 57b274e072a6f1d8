"""An exported log-likelihood on 1,000 points, beside SciPy's."""

import time
import timeit

from scipy import stats

import symstat as ss


def main():
    x, result = stats.gamma.rvs(2, size=1000, random_state=0), ss.Gamma(shape="a", rate="b").log_likelihood()
    exec(result.code("python"), source := {})  # noqa: S102
    function = result.function()
    routes = {
        "code": lambda: source["f"](x, 2.0, 1.5),
        "function": lambda: function(x, a=2.0, b=1.5),
        "scipy": lambda: stats.gamma.logpdf(x, 2.0, scale=1 / 1.5).sum(),
    }
    for name, route in routes.items():
        seconds = min(timeit.repeat(route, number=300, repeat=5, timer=time.process_time)) / 300
        print(f"{name:9} {seconds * 1e6:4.0f} microseconds, giving {route():.9f}")


if __name__ == "__main__":
    main()
