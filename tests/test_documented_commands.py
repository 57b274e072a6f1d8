"""Every `symstat` command in the docs and in `--help` runs, each in a process of its own."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from tex import needs_tex

import symstat

PAGES = sorted((Path(__file__).parent.parent / "docs").glob("*.md"))
TEXT = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", "")
COMMANDS = dict.fromkeys(re.findall(r"^symstat ((?:derive|verify|fit) \".*)", TEXT, re.M))


def run(command, folder):
    names = {**os.environ, "PYTHONPATH": str(Path(symstat.__file__).parent.parent), "COLUMNS": "1000"}
    arguments = [sys.executable, "-m", "symstat", *shlex.split(command)]
    done = subprocess.run(arguments, cwd=folder, env=names, capture_output=True, text=True)
    assert done.stdout and not done.stderr
    assert done.returncode == done.stdout.startswith("Wrong")
    return done.stdout


@pytest.mark.parametrize("command", [pytest.param(c, marks=[needs_tex] * (".pdf" in c)) for c in COMMANDS])
def test_command(command, tmp_path):
    (tmp_path / "times.csv").write_text("x,d\n1.2,1\n0.4,1\n3.1,0\n")
    run(command, tmp_path)


def test_the_examples_in_the_help_of_verify(tmp_path):
    shown = run("verify --help", tmp_path)
    assert re.search(r"example: symstat (.*)", shown)[1] in COMMANDS
    question = re.search(r"or '(test.*?)'", shown)[1]
    model = '"p^x*(1 - p)^(1 - x)" --support "x = 0, 1" --params "0 < p < 1" --n 2'
    assert run(f'verify {model} --ask "{question}" --claim p', tmp_path).startswith("Wrong")
