import html
import json
import re
import subprocess

import pytest
import sympy as sp
from markdown_it import MarkdownIt
from tex import needs_tex

import symstat as ss
from symstat.cli import main

MODEL = ss.Poisson(mean="lam")
AWKWARD = r"R&D: 5% of $x_1$ #2 \input{a} <b> ~^ [c]"
DERIVE = ["derive", "theta*x^(theta-1)", "--support", "0 < x < 1", "--params", "theta > 0"]


def homework():
    with pytest.raises(ss.NotApplicable) as refusal:
        ss.Uniform(low=0, high="theta").crlb()
    doc = ss.Document(AWKWARD, author="Zoë Łukasiewicz-Dvořák", date="2 May")
    doc.problem("Estimate θ.\n\n" + AWKWARD, MODEL, MODEL.sufficient(), MODEL.umvue(), MODEL.compare())
    doc.problem(refusal.value, sp.Symbol("y") ** 2, MODEL.mle().verify("X1"), title=AWKWARD)
    return doc.text("So we use ", MODEL.mle(), ".")


def words_of(pdf):
    return " ".join(subprocess.run(["pdftotext", pdf, "-"], capture_output=True, text=True).stdout.split())


@needs_tex
def test_text_stays_text_in_a_pdf(tmp_path):
    shown = words_of(homework().save(tmp_path / "my homework.pdf"))
    assert [path.name for path in tmp_path.iterdir()] == ["my homework.pdf"]
    for words in (
        "R&D: 5% of $x",
        "1$ #2",
        r"\input{a} <b>",
        "Problem 2",
        "(b) UMVUE",
        "does not apply",
        "Wrong",
    ):
        assert words in shown


def test_text_stays_text_in_markdown(tmp_path):
    shown = homework().save(tmp_path / "a.md").read_text("utf-8")
    assert "Zoë Łukasiewicz-Dvořák" in shown
    assert "<b>" not in shown and r"\input" not in shown and "$x" not in shown
    assert r"So we use $\bar{X}$." in shown


@pytest.mark.parametrize("words", [AWKWARD, "- a *b* `c` |d|", "1. a_b_c &amp; [e](f) \\* ~~g~~", "==="])
def test_markdown_renders_as_the_words_given(words):
    shown = MarkdownIt().render(ss.Document().add(words).markdown())
    assert html.unescape(re.sub("</?span>", "", shown)) == f"<p>{words}</p>\n"


def test_a_later_part_cites_an_earlier_one_of_the_same_model():
    again = ss.Document().problem(MODEL.umvue(), MODEL.umvue("exp(-lam)")).markdown()
    assert again.count("exponential family") == 1 and "is complete and sufficient" in again.split("By (a")[1]
    other = ss.Document().problem(MODEL.umvue(), ss.Geometric(p="p").umvue()).markdown()
    assert other.count("exponential family") == 2 and "By (a" not in other


def test_without_tex_the_source_is_saved_and_nothing_is_lost(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for name in ("a.pdf", "a.tex"):
        (tmp_path / name).write_text("mine")
    doc = ss.Document("Title").add("Words.")
    for _ in range(2):
        with pytest.raises(ss.TypesettingError, match=r"pdflatex was not found.*a-2\.tex"):
            doc.save(tmp_path / "a.pdf")
    files = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}
    assert files.pop("a-2.tex").startswith(doc.latex()) and files == {"a.pdf": "mine", "a.tex": "mine"}


@needs_tex
def test_a_character_that_tex_lacks_is_named(tmp_path):
    (tmp_path / "a.pdf").write_text("old")
    with pytest.raises(ss.TypesettingError, match="王"):
        ss.Document(author="王").save(tmp_path / "a.pdf")
    assert (tmp_path / "a.pdf").read_text() == "old"
    assert "王" in (tmp_path / "a.tex").read_text("utf-8")


@pytest.mark.parametrize(("name", "complaint"), [("a.docx", ".tex, .md or .pdf"), ("no/a.tex", "no folder")])
def test_a_bad_path_is_refused(tmp_path, name, complaint):
    with pytest.raises(ss.InputError, match=complaint):
        ss.Document().save(tmp_path / name)


def test_a_bad_item_leaves_the_document_as_it_was():
    doc = ss.Document()
    with pytest.raises(ss.InputError, match="Add parentheses"):
        doc.problem("Words.", MODEL.mle)
    assert doc.markdown() == "\n"


@pytest.mark.parametrize("suffix", ["tex", "md", pytest.param("pdf", marks=needs_tex)])
def test_derive_saves_a_document(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    assert main([*DERIVE, "--only", "umvue", "--title", "Sheet 1", "-o", str(path)]) == 0
    shown = words_of(path) if suffix == "pdf" else path.read_text("utf-8")
    assert "Sheet 1" in shown and "UMVUE" in shown


def test_derive_keeps_the_old_file_when_the_input_is_bad(tmp_path):
    path = tmp_path / "out.tex"
    path.write_text("old")
    assert main([*DERIVE, "--target", "oops", "-o", str(path)]) == 2
    assert path.read_text() == "old"


def test_detail_applies_to_text_but_json_has_every_step(capsys):
    main([*DERIVE, "--only", "umvue", "--detail", "answer"])
    assert "Factorisation" not in capsys.readouterr().out
    main([*DERIVE, "--only", "umvue", "--detail", "answer", "--json"])
    assert "Likelihood ratio" in [
        s["rule"] for s in json.loads(capsys.readouterr().out)["parts"]["umvue"]["steps"]
    ]


def test_numbers_and_checks_can_be_handed_in():
    third, ends = MODEL.mle().evaluate([1, 0, 0], digits=3), MODEL.interval().evaluate([1, 0, 0], digits=2)
    doc = ss.Document().add(MODEL.mle().check(), ends, [MODEL.mle(), MODEL.crlb()]).text("It is ", third, ".")
    for expected in ("**Numerical check.** Confirmed", "(0.0084, 1.9)", "lower bound", "It is $0.333$."):
        assert expected in doc.markdown()


def test_every_letter_of_a_part_is_upright():
    assert "### (g) Score" in ss.Document().problem(*[MODEL.score()] * 8).markdown()


def test_a_title_that_the_locale_could_not_decode_keeps_its_bytes(tmp_path):
    title = "Zoë".encode().decode("ascii", "surrogateescape")
    assert ss.Document(title).save(tmp_path / "a.md").read_text("utf-8").startswith("# Zoë\n")


@pytest.mark.parametrize("name", ["a.tex", "a.md"])
def test_saving_replaces_only_what_we_wrote_and_nobody_edited(tmp_path, name):
    path = ss.Document("First").save(tmp_path / name)
    ours = ss.Document("Second").save(path).read_text()
    assert "Second" in ours
    for content in ("My own notes.", ours.replace("Second", "Edited"), ours + "A last line."):
        path.write_text(content)
        with pytest.raises(ss.InputError, match="overwrite=True"):
            ss.Document("Third").save(path)
        assert path.read_text() == content
    assert "Third" in ss.Document("Third").save(path, overwrite=True).read_text()
