"""A header field may hold comments in round brackets, which nest and mean nothing (RFC 5322)."""

import re

QUOTED = r'"(?:[^"\\]|\\.)*+"?'
_PIECE = re.compile(rf'(?s){QUOTED}|\\.|[^"\\()]++|.')


def without_comments(value: str) -> str:
    if "(" not in value:
        return value
    kept, depth, at = [], 0, 0
    while found := _PIECE.match(value, at):
        piece = found[0][0] if depth and found[0][0] == '"' else found[0]  # it quotes nothing there
        at += len(piece)
        kept.append(" " if depth or piece == "(" else piece)
        depth = max(depth + (piece == "(") - (piece == ")"), 0)
    return "".join(kept)
