"""Breaking one formula into lines, at the places that a typesetter would choose."""

from __future__ import annotations

import math
from dataclasses import dataclass

from symstat.render.boxes import DISPLAY, SCRIPT, Box, across, measure, read, size, written

INDENT = 22  # of a line that continues, with the sign that begins it
_COSTS = {"word": 0, "comma": 1, "relation": 2, "binary": 3, "factor": 14, "opening": 50}
_DEEPER, _LINE = 12, 6  # the costs of a break inside one more bracket, and of one more line
_ENDS = ("plain", "close", "fence")


@dataclass
class _Piece:
    """`cost` is that of a break before it, and `joint` what then begins the line."""

    code: str
    width: float
    cost: float = math.inf
    joint: str = ""


def _rewritten(box: Box, room: float) -> str | None:
    """A fraction or a root that is too wide, as brackets, which can be broken."""
    if box.head == r"\sqrt" and box.code.startswith(r"\sqrt{"):
        flat = rf"\left[{written(box.parts[0])}\right]^{{1/2}}"
    elif box.head == r"\frac":
        above, below = map(written, box.parts)
        flat = above if _is_product(box.parts[0]) else rf"\left[{above}\right]"
        if across(box.parts[1]) < room / 2:
            flat = rf"\frac{{1}}{{{below}}} {flat}"
        else:
            flat = (f"{flat} " if above != "1" else "") + rf"\left[{below}\right]^{{-1}}"
    elif box.head == "{":
        return written(box.parts[0]) if not box.tail else None
    else:
        return None
    return rf"\left({flat}\right){box.tail}" if box.tail else flat


def _is_product(boxes: list[Box]) -> bool:
    depth = 0
    for box in boxes:
        depth += (box.kind == "open") - (box.kind == "close")
        if not depth and box.kind in ("binary", "large"):
            return False
    return True


def _stacked_script(box: Box, room: float) -> str:
    """An exponent that is too wide, in lines of its own."""
    code = box.code
    for script in box.scripts:
        if across(script, SCRIPT) > room / 2:
            stack = r" \\ ".join(lines(written(script), room / 2, room / 2, SCRIPT))
            code = code.replace(written(script), rf"\substack{{{stack}}}")
    return code


def _pieces(boxes: list[Box], room: float, style: int, depth: int) -> list[_Piece]:
    found: list[_Piece] = []
    big = r"\bigg" if style == DISPLAY else r"\big"
    for k, box in enumerate(boxes):
        before = boxes[k - 1].kind if k else "open"
        depth -= box.kind == "close"
        if box.kind == "word" or (box.kind in ("binary", "relation") and before in _ENDS):
            place = box.kind
        elif before == "comma":
            place = "comma"
        elif box.spaced and before in _ENDS and box.kind not in ("space", "close", "comma"):
            place = "" if boxes[k - 1].head.isdigit() else "factor"
        elif k and before in ("large", "name") and box.kind != "space":
            place = "opening"
        else:
            place = ""
        width = size(box, style)
        inner = [_Piece(box.code, width)]
        if width > room - INDENT - 12 * depth or (box.kind == "fence" and width > 0.6 * room):
            if box.kind == "fence":
                inner = [
                    _Piece(f"{big}l{box.ends[0]} ", 9),
                    *_pieces(box.parts[0], room, style, depth + 1),
                    _Piece(f"{big}r{box.ends[1]}{box.tail} ", 9 + measure("{}" + box.tail, style)),
                ]
            elif (flat := _rewritten(box, room)) is not None:
                inner = _pieces(read(flat), room, style, depth)
            else:
                inner = [_Piece(_stacked_script(box, room), width / 2 if box.scripts else width)]
        first = inner[0]
        first.code = (" " if box.spaced else "") + first.code
        if place:
            first.cost = _COSTS[place] + _DEEPER * depth
            first.joint = r"\times " if place == "factor" else ""
        found += inner
        depth += box.kind == "open"
    return found


def lines(code: str, first: float, room: float, style: int = DISPLAY) -> list[str]:
    """The formula in lines of width `first` and then `room`, where it can be made to fit.

    >>> lines("a + b (c + d) + e", 70, 80)
    ['a + b (c + d)', '+ e']
    """
    boxes = read(code)
    if across(boxes, style) <= first:
        return [code]
    pieces = _pieces(boxes, min(first + INDENT, room), style, 0)
    starts = [k for k, piece in enumerate(pieces) if not k or piece.cost < math.inf] + [len(pieces)]
    reach = [0.0]
    for piece in pieces:
        reach.append(reach[-1] + piece.width)
    best = {0: (0.0, 0)}
    for j, end in enumerate(starts[1:], 1):
        choices: list[tuple[float, int]] = []
        for start in reversed(starts[:j]):
            limit = room - INDENT if start else first
            slack = limit - (reach[end] - reach[start])
            if slack < -room and choices:
                break
            badness = 1000 - 10 * slack if slack < 0 else 8 * (slack / limit) ** 2
            choices.append((best[start][0] + badness + _LINE + (pieces[start].cost if start else 0), start))
        best[end] = min(choices)
    found, end = [], len(pieces)
    while end:
        start = best[end][1]
        found.append(pieces[start].joint * bool(start) + "".join(p.code for p in pieces[start:end]).strip())
        end = start
    return found[::-1]
