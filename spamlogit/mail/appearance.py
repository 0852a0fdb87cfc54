"""Whether an element's text can be seen. Wherever that is unsure, it can."""

import operator
import re
from functools import lru_cache
from typing import NamedTuple

from tinycss2.color3 import RGBA, parse_color

from spamlogit.mail.styles import UNSURE, Style, Value

Attributes = dict[str, str | None]

USUAL_PIXELS = 16.0
SMALLEST_LEGIBLE_PIXELS = 3.0
FAINTEST = 0.08  # of opacity, and of the difference between two colours
OFF_SCREEN_PIXELS = -900.0
WHITE, BLACK, BLUE = RGBA(1, 1, 1, 1), RGBA(0, 0, 0, 1), RGBA(0, 0, 1, 1)
_PIXELS_IN = {"px": 1, "pt": 4 / 3, "pc": 16, "rem": 16, "in": 96, "cm": 38, "mm": 3.8}
_TAKE_BGCOLOR = {"body", "table", "thead", "tbody", "tfoot", "tr", "td", "th", "marquee"}
_STYLE_THEMSELVES = {"button", "select", "option", "textarea", "mark", "svg"}
# An element with none of these, and no rule of its own, looks as its parent does.
TAGS_THAT_MATTER = {"table", *_STYLE_THEMSELVES}
WHOSE_VALUE_MATTERS = frozenset({"style", "color", "text", "bgcolor"})
ATTRIBUTES_THAT_MATTER = WHOSE_VALUE_MATTERS | {"hidden", "size", "href", "background"}


class Appearance(NamedTuple):
    """What an element hands down, and its children can change. A colour is None where unsure."""

    is_removed: bool = False  # this one they cannot
    is_visible: bool = True
    font_pixels: float = USUAL_PIXELS
    colour: RGBA | None = BLACK
    background: RGBA | None = WHITE

    @property
    def shows_text(self) -> bool:
        if self.is_removed or not self.is_visible or self.font_pixels < SMALLEST_LEGIBLE_PIXELS:
            return False
        colour, background = self.colour, self.background
        if colour is None or background is None:
            return colour is None or colour.alpha > FAINTEST
        contrast = max(map(abs, map(operator.sub, colour[:3], background[:3])))
        return bool(contrast * colour.alpha > FAINTEST)


UNSURE_APPEARANCE = Appearance(colour=None, background=None)


def display_of(style: Style) -> str | None:
    """None where no style sets it."""
    if "all" in style:
        return "unsure"
    return _keyword(style["display"]) or "unsure" if "display" in style else None


def what_matters(attributes: Attributes) -> tuple[tuple[str, str], ...]:
    """Returns those that bear on its appearance, without any value that does not."""
    return tuple(
        [
            (name, value if value and name in WHOSE_VALUE_MATTERS else "")
            for name, value in attributes.items()
            if name in ATTRIBUTES_THAT_MATTER
        ]
    )


def appearance_of(tag: str, attributes: Attributes, style: Style, parent: Appearance) -> Appearance:
    if parent.is_removed or _is_removed(attributes, style):
        return Appearance(is_removed=True)
    if tag in _STYLE_THEMSELVES:
        return UNSURE_APPEARANCE
    visibility = _keyword(style["visibility"]) if "visibility" in style else "inherit"
    return Appearance(
        is_visible=parent.is_visible
        if visibility == "inherit"
        else visibility not in ("hidden", "collapse"),
        font_pixels=_font_pixels(tag, attributes, style, parent.font_pixels),
        colour=_colour(tag, attributes, style, parent.colour),
        background=_background(tag, attributes, style, parent.background),
    )


def _is_removed(attributes: Attributes, style: Style) -> bool:
    if _keyword(style["display"]) == "none" if "display" in style else "hidden" in attributes:
        return True
    if not style:
        return False
    is_clipped = _keyword(style.get("overflow")) in ("hidden", "clip") and any(
        _is_at_most(style.get(side), 1) and f"min-{side}" not in style
        for side in ("height", "width")
    )
    is_moved = _keyword(style.get("position")) in ("absolute", "fixed", "relative")
    offsets = ("text-indent", "left", "top") if is_moved else ("text-indent",)
    is_off_screen = any(_is_at_most(style.get(name), OFF_SCREEN_PIXELS) for name in offsets)
    return is_clipped or is_off_screen or _is_at_most(style.get("opacity"), FAINTEST, whole=1)


def _font_pixels(tag: str, attributes: Attributes, style: Style, inherited: float) -> float:
    if tag == "table" or (tag == "font" and "size" in attributes):
        inherited = USUAL_PIXELS  # without a doctype, a table does not inherit the size
    value = style.get("font-size")
    if value is None or _keyword(value) == "inherit":
        return inherited
    # In `font: 700 12px/0 serif`, a bare number other than 0 is a weight or a line height.
    sizes = [token for token in value if token.type != "number" or not token.value]
    first = next((t for t in sizes if t.type != "ident" or len(value) == 1), None)
    pixels = None if first is None else _pixels((first,), whole=inherited)
    return USUAL_PIXELS if pixels is None or pixels < 0 else pixels


def _colour(tag: str, attributes: Attributes, style: Style, inherited: RGBA | None) -> RGBA | None:
    if "text-shadow" in style:
        return None
    if "color" in style:
        return inherited if _keyword(style["color"]) == "inherit" else _css_colour(style["color"])
    if named := attributes.get({"font": "color", "body": "text"}.get(tag, "")):
        return _attribute_colour(named.strip()[:30])
    return BLUE if tag == "a" and "href" in attributes else inherited


def _background(
    tag: str, attributes: Attributes, style: Style, inherited: RGBA | None
) -> RGBA | None:
    floats = _keyword(style.get("position")) in ("absolute", "fixed")
    if floats or "background" in attributes or "background-image" in style:
        return None
    if "background" in style:
        if _keyword(style["background"]) == "none":
            return inherited
        own = _css_colour(style["background"])
    elif tag in _TAKE_BGCOLOR and (named := attributes.get("bgcolor")):
        own = _attribute_colour(named.strip()[:30])
    else:
        return inherited
    if own is not None and own.alpha == 0:
        return inherited
    return own if own is not None and own.alpha == 1 else None


def _css_colour(value: Value) -> RGBA | None:
    return _parsed_colour(value[0]) if len(value) == 1 else None


@lru_cache(maxsize=256)
def _attribute_colour(name: str) -> RGBA | None:
    return _parsed_colour(f"#{name}" if re.fullmatch(r"[0-9a-fA-F]{6}", name) else name)


def _parsed_colour(token: object) -> RGBA | None:
    try:
        colour = parse_color(token)
    except (ArithmeticError, ValueError):  # a number without end
        return None
    return colour if isinstance(colour, RGBA) else None


def _keyword(value: Value | None) -> str | None:
    return value[0].lower_value if value and value[0].type == "ident" else None


def _is_at_most(value: Value | None, most: float, whole: float = 100) -> bool:
    pixels = None if value in (None, UNSURE) else _pixels(value or UNSURE, whole=whole)
    return pixels is not None and pixels <= most


def _pixels(value: Value, *, whole: float) -> float | None:
    """`whole` is what 100% and 1em come to."""
    token = value[0]
    if token.type == "number":
        return float(token.value)
    if token.type == "percentage":
        return float(token.value) * whole / 100
    if token.type != "dimension":
        return None
    unit = whole if token.lower_unit in ("em", "ex", "ch") else _PIXELS_IN.get(token.lower_unit, 16)
    return float(token.value) * unit
