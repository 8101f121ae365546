"""HTML in which data stays text: any `str` that is not `Html` is escaped on its way in."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from importlib import resources

# Control and format characters, line separators and halves of a surrogate pair.
_UNSEEN = {"Cc", "Cf", "Zl", "Zp", "Cs"}
# Emoji and some scripts need the joiners, which reorder nothing.
_UNUSUAL = re.compile("[^ -~\u200c\u200d]")
_SHORT_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
_STYLESHEET = resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8")
_STYLE = re.sub(r"/\*.*?\*/|\n", "", _STYLESHEET)


class Html(str):
    """Markup of our own."""

    __slots__ = ()


def visible(text: str) -> str:
    """Spells out the characters that would hide or reorder their neighbours."""

    def spelt(match: re.Match[str]) -> str:
        character, code = match[0], ord(match[0])
        if unicodedata.category(character) not in _UNSEEN:
            return character
        usual = f"\\x{code:02x}" if code < 0x80 else f"\\u{{{code:x}}}"
        return _SHORT_ESCAPES.get(character, usual)

    return _UNUSUAL.sub(spelt, text)


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def join(*parts: str | None) -> Html:
    # MathJax pairs no delimiters across elements, even where it ignores our classes.
    return Html(
        "".join(
            part
            if isinstance(part, Html)
            else html.escape(visible(part)).replace("$", "<span>$</span>")
            for part in parts
            if part
        )
    )


def tag(name: str, *parts: str | None, style: str = "") -> Html:
    """`style` is the names of classes in `style.css`, and never data."""
    classes = f' class="{style}"' if style else ""
    return Html(f"<{name}{classes}>{join(*parts)}</{name}>")


def dim(text: str) -> Html:
    return tag("span", text, style="dim")


def note(*parts: str | None) -> Html:
    return tag("div", *parts, style="note")


def lines(texts: Iterable[str]) -> Html:
    return tag("pre", Html("\n".join(map(join, texts))))


def prose(text: str) -> Html:
    """A message of the core's, whose `backticks` mark code."""
    parts = cut(text, 2000).split("`")
    if len(parts) % 2 == 0:
        return join("`".join(parts))
    return join(*(tag("code", part) if index % 2 else part for index, part in enumerate(parts)))


def verdict(tone: str, word: str, rest: str = "") -> Html:
    gap = " " if word and rest else ""
    return tag("div", word and tag("b", word), gap, prose(rest), style=f"verdict {tone}".strip())


def section(title: str, body: Html) -> Html:
    return tag("div", tag("div", title, style="heading"), body, style="section") if body else Html()


def facts(pairs: Iterable[tuple[str, str | None]]) -> Html:
    """Leaves out a pair without a value."""
    cells = [join(dim(name), tag("div", value)) for name, value in pairs if value]
    return tag("div", *cells, style="facts") if cells else Html()


def grid(heads: Sequence[Html], rows: Iterable[Html], style: str = "") -> Html:
    body = tag("table", tag("thead", tag("tr", *heads)), tag("tbody", *rows), style=style)
    return tag("div", body, style="scroll")


def page(*parts: str | None) -> str:
    content = tag("div", *parts, style="rscope tex2jax_ignore mathjax_ignore")
    return f"<style>{_STYLE}</style>{content}"
