"""Mails that once cost more than their size. Each takes a scale, where 1 is the reported size."""

from tests.support import mail

HTML = "Content-Type: text/html\n"


def page(html):
    return mail(f"{html}<p>needle", headers=HTML)


def parts(pages):
    body = "".join(f"--b\n{HTML}\n{html}<p>needle\n" for html in pages)
    return mail(body, headers="Content-Type: multipart/mixed; boundary=b\n")


def sheet(css):
    return f"<style>{css}</style>"


def numbered(template, count):
    return "".join(template.replace("#", str(number)) for number in range(int(count)))


def times(text, count):
    return text * int(count)


COSTLY = {
    "descendants": lambda n: page(
        sheet(f"x{times(' div', 12 * n)}{{color:red}}") + times("<div>", 45 * n)
    ),
    "siblings": lambda n: page(sheet("x~p~p~p~p{color:red}") + times("<p>a", 1_000 * n)),
    "a pseudo-class that forms once another is cut": lambda n: page(
        sheet(f":::a()has(x{times(' div', 12 * n)}){{color:red}}") + times("<div>", 45 * n)
    ),
    "long chains of children": lambda n: page(
        sheet(times(f"{times('div>', 400 * n)}div{{color:red}}", 100)) + times("<div>", 5_000 * n)
    ),
    "many selectors and declarations": lambda n: page(
        sheet(f"{times('p,', 6_000 * n)}p{{{times('top:0;', 3_000 * n)}}}")
    ),
    "a long rule over many styles": lambda n: page(
        sheet(f"p{{{times('top:0;', 6_000 * n)}}}") + numbered('<p style="left:#px">a', 1_800 * n)
    ),
    "a long value over many styles": lambda n: page(
        sheet(f"p{{font:{times('a ', 20_000 * n)};color:rgb({times('1,', 20_000 * n)})}}")
        + numbered('<p style="left:#px">a', 5_000 * n)
    ),
    "many rules on many elements": lambda n: page(
        sheet(times("p{top:0}", 400 * n)) + numbered('<p style="left:#px">a', 4_000 * n)
    ),
    "many class rules and a long class": lambda n: page(
        sheet(numbered(".c#{top:0}", 12_000 * n)) + f'<p class="{times("a ", 350_000 * n)}">'
    ),
    "searches in a long attribute": lambda n: page(
        sheet(times(f"[id*={times('a', 1_000 * n)}b]{{top:0}}", 100))
        + f'<p id="{times("a", 700_000 * n)}">'
    ),
    "pages inside pages": lambda n: page(
        times("<template>", 3_000 * n) + times("a ", 100_000 * n) + times("</template>", 3_000 * n)
    ),
    "many pages inside a page": lambda n: page(times('<iframe srcdoc="<b>a"></iframe>', 3_000 * n)),
    "strings in a sheet": lambda n: page(sheet(times("a{content:'\\61'}[a=url(/*", 35_000 * n))),
    "escapes in links": lambda n: mail("needle " + times("a.%41 %25", 500_000 * n)),
    "a long attribute that each paragraph reopens": lambda n: page(
        f'<p><b title="{times("x ", 75_000 * n)}">' + times("<p>y", 900 * n)
    ),
    "selected options": lambda n: page("<select>" + times("<option selected>a", 9_900 * n)),
    "a large sheet in each part": lambda n: parts(
        sheet(numbered(f".p{part}c#{{top:0}}", 11_000)) for part in range(int(24 * n))
    ),
    "long inline styles in each part": lambda n: parts(
        numbered(f'<p style="top:{part}#px;{"a:b;" * 900}">', 250) for part in range(int(5 * n) + 1)
    ),
    "many attributes in each part": lambda n: parts(
        f"<p {numbered('a# ', 5_000)}>" for _ in range(int(160 * n))
    ),
}
