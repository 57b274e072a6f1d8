import subprocess

import pytest
from matplotlib.figure import Figure
from tex import needs_tex

import symstat as ss

MODEL = ss.Exponential(rate="lam")
STATEMENT = ss.TeX(r"Let $X_i \iid F$, $0<a$. Find a \emph{sufficient $T$}, at 5\%. % or <b>not</b>")


def homework():
    doc = ss.Document("Þór «Ząb»", preamble=ss.TeX(r"\newcommand{\iid}{\sim}"))
    doc.problem(STATEMENT, "It costs $5.", title=ss.TeX(r"On $\lambda$"))
    axes = Figure().subplots()
    axes.set_xlabel("abscissa")
    doc.figure(axes, "100% exact").text(ss.TeX(r"So $\hat\lambda$ % this"), " is ", MODEL.mle(), ".")
    axes.set_xlabel("changed")
    return doc


@needs_tex
@pytest.mark.parametrize("fonts", ["lmodern.sty", "absent.sty"])
def test_the_text_of_a_pdf_can_be_searched(tmp_path, fonts):
    source = homework().save(tmp_path / "a.tex")
    source.write_text(source.read_text("utf-8").replace("Exists{lmodern.sty", "Exists{" + fonts), "utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True, capture_output=True)
    words = subprocess.run(["pdftotext", "a.pdf", "-"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert all(part in words for part in ("Find a sufficient", "costs $5", "abscissa", "100% exact", " is "))


def test_markdown_keeps_formulas_and_links_its_plots(tmp_path):
    saved = homework().save(tmp_path / "a.md").read_text("utf-8")
    assert r"Let $X_i \iid F$, $0\lt a$. Find a *sufficient $T$*, at 5%." in saved
    (picture,) = tmp_path.glob("figure-*.png")
    assert f"]({picture.name})" in saved
    assert "](data:image/png" in homework().markdown()


def test_a_lost_backslash_is_refused():
    with pytest.raises(ss.InputError, match="backslash"):
        ss.TeX("$\theta$")
