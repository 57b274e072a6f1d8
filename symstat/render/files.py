"""Writing a document's file, and making a PDF with the user's TeX. A failure loses nothing."""

from __future__ import annotations

import errno
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from symstat.core.errors import InputError, TypesettingError

_SECONDS = 300
_COMMENTS = {".tex": "% {}\n", ".md": "\n<!-- {} -->\n"}


def _encoded(source: str) -> bytes:
    """A title that the shell's locale could not decode goes back to the bytes that were typed."""
    return source.encode(errors="surrogateescape")


def write(path: Path, content: bytes) -> None:
    """Replace the file in one move, once the new one is whole."""
    try:
        target = path.resolve()
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".symstat-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror}.") from None


def _stamp(suffix: str, source: bytes) -> bytes:
    checksum = hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]
    return _COMMENTS[suffix.lower()].format(f"symstat checksum {checksum}").encode()


def stamped(suffix: str, source: str) -> bytes:
    """With a last comment by which we know the file again, as long as nobody edits it."""
    return _encoded(source) + _stamp(suffix, _encoded(source))


def refuse_to_replace(path: Path, remedy: str) -> None:
    """Raise if a .tex or .md is there that we did not write, or that has been edited since."""
    if path.suffix.lower() not in _COMMENTS or not os.path.isfile(path):
        return
    try:
        content = path.read_bytes().replace(b"\r\n", b"\n")  # as Git may change the ends of lines
    except OSError as error:
        raise InputError(f"Cannot read '{path}', so it is not replaced: {error.strerror}.") from None
    source = content[: -len(_stamp(path.suffix, b""))]
    if content and content != source + _stamp(path.suffix, source):
        raise InputError(
            f"'{path}' was not written by symstat, or was edited since. Choose another name, or {remedy}."
        )


def _kept_beside(path: Path, source: bytes) -> Path:
    """Save the source, but never over a .tex file that holds something else."""
    names = (path.with_name(f"{path.stem}{f'-{k}' if k > 1 else ''}.tex") for k in count(1))
    free = next(p for p in names if not os.path.lexists(p) or (p.is_file() and p.read_bytes() == source))
    write(free, source)
    return free


def _complaint(log: str) -> str:
    if found := re.search(r"Unicode character.*?\(U\+(\w+)\)", log, re.S):
        return f"pdflatex cannot set the character '{chr(int(found[1], 16))}'. Leave it out, or save as .md"
    return "pdflatex failed" + (f" ({found[1]})" if (found := re.search(r"^! (.*)", log, re.M)) else "")


def write_beside(path: Path, figures: Mapping[str, bytes]) -> None:
    for name, content in figures.items():
        write(path.with_name(name), content)


def compiled_to(path: Path, source: str, figures: Mapping[str, bytes]) -> None:
    if (program := shutil.which("pdflatex")) is None:
        problem = "pdflatex was not found. Install TeX Live, MacTeX or MiKTeX, or use an online LaTeX editor"
    else:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "document.tex").write_bytes(_encoded(source))
            write_beside(Path(folder, "document.tex"), figures)
            options = ["-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "document.tex"]
            made = Path(folder, "document.pdf")
            try:
                run = subprocess.run(
                    [program, *options],
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=_SECONDS,
                )
            except subprocess.TimeoutExpired:
                problem = f"pdflatex did not finish in {_SECONDS} s"
            else:
                if run.returncode == 0 and made.exists():
                    return write(path, made.read_bytes())
                problem = _complaint(run.stdout.decode(errors="replace")) if run.returncode else "it is empty"
    write_beside(path, figures)
    kept = _kept_beside(path, stamped(".tex", source))
    raise TypesettingError(f"No PDF was made: {problem}. The LaTeX is saved as '{kept}'.")
