"""A page costs no more than its size. Work is counted, and never timed."""

import os
import resource
import subprocess
import sys
from pathlib import Path
from random import Random
from unittest import mock

import pytest

from spamlogit import kernel
from spamlogit.mail.allowance import Allowance
from spamlogit.mail.html_limits import parsed
from spamlogit.mail.reading import read_mail
from spamlogit.mail.sections import sections_of
from spamlogit.mail.selectors import Selectors
from spamlogit.model.formats import NEWEST
from tests.mail.costly_fuzzing import costly_mail, ordinary_mail
from tests.mail.costly_pages import COSTLY, page, sheet
from tests.support import CASES, limit

TAGS, COMBINATORS = ["div", "p", "span", "b", "li"], [" ", " ", ">", " > ", "~", " + "]
SIMPLE = [*TAGS, "*", ".a", ".b", "div.a", "#i", "[title]", '[title="a > b"]', r".\61 "]
DECLARATIONS = ["display:none", "color:red", "font-size:0", "top:0", "color:#fff !important"]


def selector(dice, most):
    rest = (dice.choice(COMBINATORS) + dice.choice(SIMPLE) for _ in range(dice.randrange(most)))
    return dice.choice(SIMPLE) + "".join(rest)


def markup(dice, count):
    attributes = ["", ' class="a"', ' class="a b"', " id=i", ' title="a > b"', ' style="left:#px"']
    pieces = (
        f"<{dice.choice(TAGS)}{dice.choice(attributes).replace('#', str(n))}>w"
        if dice.random() < 0.7
        else f"</{dice.choice(TAGS)}>"
        for n in range(count)
    )
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(20))
def test_selectors_match_what_the_parsers_own_matcher_does(seed):
    dice = Random(seed)
    tree = parsed(markup(dice, 60))
    selectors = Selectors(tree, Allowance())
    for css in (selector(dice, 4) for _ in range(50)):
        assert selectors.matching(css) == {node.mem_id for node in tree.css(css)}, css


def lines_run(raw):
    """Without the kernel, whose work has no lines to count."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    with mock.patch.object(kernel, "compiled", None):
        sys.settrace(trace)
        try:
            read_mail(raw, NEWEST.reading)
        finally:
            sys.settrace(None)
    return count


@pytest.mark.parametrize("seed", range(10))
def test_the_work_on_a_page_grows_linearly(seed):
    def grown(scale):
        """Its markup, or else its selectors and declarations: their product has its own limit."""
        dice = Random(seed)
        markup_scale, css_scale = (scale, 1) if seed % 2 else (1, scale)
        rules = (
            ",".join(selector(dice, 6) for _ in range(4 * css_scale))
            + f"{{{';'.join(dice.choices(DECLARATIONS, k=10 * css_scale))}}}"
            for _ in range(3)
        )
        return page(markup(dice, 100 * markup_scale) + sheet("".join(rules)))

    read_mail(page("<p style='top:0'>"), NEWEST.reading)  # the imports
    assert lines_run(grown(8)) < 2 * 8 * lines_run(grown(1))


def test_nested_attachments_cost_no_more_than_an_ordinary_mail_of_their_size():
    raw = (CASES / "slow/nested-attachments.eml").read_bytes()
    lines_run(usual := ordinary_mail(len(raw)))  # the imports
    assert lines_run(raw) < lines_run(usual)


def test_all_the_views_of_nested_mails_together_are_a_few_times_its_size():
    raw = b"Content-Type: text/x; name=a.eml\n\n" * 29 + b"\n" + b"needle " * 3_000
    sections = sections_of(read_mail(raw, NEWEST.reading))
    assert len(raw) < sum(len(section.body) for section in sections) < 4 * len(raw)


# The last are the worst that a long search has found.
@pytest.mark.parametrize("seeds", [range(40), range(40, 80), [104, 759, 809, 1190, 2686, 4187]])
def test_no_repeated_or_nested_mail_costs_far_more_than_its_size(seeds):
    lines_run(usual := ordinary_mail(20_000))  # the imports
    for_a_byte = lines_run(usual) / len(usual)
    for seed in seeds:
        raw = costly_mail(seed)
        assert lines_run(raw) < 80 * for_a_byte * max(len(raw), len(usual)), seed


@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_page_is_read_in_bounded_memory_by_every_format(name):
    Path("mail").write_bytes(COSTLY[name](1))
    code = (
        "from spamlogit.model.formats import FORMATS\nraw = open('mail', 'rb').read()\n"
        "print(all('needle' in str(each.texts([raw])[0]) for each in FORMATS.values()))"
    )
    cap = limit(resource.RLIMIT_DATA, 250 << 20)
    done = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=cap,
        timeout=120,
    )
    assert done.stdout == b"True\n", done.stderr
