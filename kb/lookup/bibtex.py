"""Writing BibTeX that bibtex and pdflatex accept, from plain text or from a user's own entry."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from ..messages import notify

#: Signs that LaTeX would obey, or print as something else.
_SIGNS = (
    {sign: "\\" + sign for sign in "&%$#_"}
    | {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
#: Symbols of engineering titles that pdflatex knows only as mathematics.
_SYMBOLS = {"≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "∼": r"\sim", "−": "-", "′": "'"} | {
    unicodedata.lookup(f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {name}"): "\\"
    + name.replace("amda", "ambda")
    for name in re.findall(
        r"\w+",
        "alpha beta gamma delta epsilon zeta eta theta kappa lamda mu nu xi pi rho sigma tau phi "
        "chi psi omega Gamma Delta Theta Lamda Pi Sigma Phi Psi Omega",
    )
}
#: A Greek letter beside another is part of a word, and no symbol.
_SYMBOL = re.compile(rf"(?<![Ά-ώ])[{''.join(_SYMBOLS)}](?![Ά-ώ.])|([₀-₎]+)|([⁰⁴-⁾¹²³]+)")
#: In an entry, an address, a formula or a command stands as typed. Two prices are no formula.
_TYPED_LATEX = re.compile(
    r"(?P<kept>\\(?:url|href|doi)\{[^}]*\}|\\\(.*?\\\)|\\ensuremath\{(?:[^{}]|\{[^{}]*\})*\}"
    r"|\$(?!\s?\d[^$\\^_]*\$\s?\d|[^$\\{]*\s[^\W\d_]{2,}\s)(?:\\.|[^$%&#\\])+\$|\\[^{}])"
    r"|\\?(?P<brace>(?<=\\)[{}])|(?P<sign>[&%$#_^<>|]|(?<![^\s(])~)",
    re.S,
)
_FIELD = re.compile(r"^  (\S+) = \{(.*?)\},\n(?=  \S+ = \{|\}\Z)", re.M | re.S)
_VERBATIM = ("url", "doi", "file", "eprint", "crossref")

#: Each is added to a bibliography that matches its pattern. None changes what a document defines.
_PREAMBLES = {
    # Letters that LaTeX's default font lacks come from its second one.
    r"[ĄąĘęĮįŲų]|\\k\b": r"\ProvideTextCommandDefault{\k}{\UseTextAccent{T1}{\k}}",
    **{
        rf"{letter}|\\{name}\b": rf"\ProvideTextCommandDefault{{\{name}}}"
        rf"{{\UseTextSymbol{{T1}}{{\{name}}}}}"
        for letter, name in zip(
            "ĐđÐðÞþŊŋ«»„‚",
            re.findall(
                r"\w+",
                "DJ dj DH dh TH th NG ng guillemetleft guillemetright quotedblbase quotesinglbase",
            ),
            strict=True,
        )
    },
    # Without the package url, natbib's styles read an address as LaTeX.
    r"(?im)^  (?:doi|url) = .*[_&^$]": r"\ifx\urlstyle\undefined"
    r"\providecommand{\url}[1]{\texttt{\detokenize{#1}}}"
    r"\providecommand{\doi}[1]{doi: \url{#1}}\fi",
}
#: What pdflatex may have no font for: all but the letters and signs of European Latin text.
_UNPRINTABLE = re.compile(r"[^\0-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žȘ-ț‐-―‘-‚“-„†-•…‰€℃™]")
_WARN_AND_GO_ON = (
    r"\expandafter\def\csname UTFviii\string@undefined\string@err\endcsname#1"
    r"{?\PackageWarning{mixlife}{A letter in the references needs XeLaTeX or LuaLaTeX}}"
)


def bibliography(entries: Iterable[str]) -> str:
    """Join entries into the text of a .bib file, with the definitions that they need."""
    entries = list(entries)
    text = "\n".join(entries)
    needed = [code for pattern, code in _PREAMBLES.items() if re.search(pattern, text)]
    if foreign := [entry for entry in entries if _UNPRINTABLE.search(entry)]:
        needed.append(_WARN_AND_GO_ON)
        keys = ", ".join(entry.partition("{")[2].partition(",")[0] for entry in foreign[:10])
        notify(
            f"pdflatex prints ? for letters that it has no font for, as it may in {keys}. "
            "XeLaTeX or LuaLaTeX prints them, given a font that has them."
        )
    return text + "".join(f"\n@preamble{{{{{code}}}}}\n" for code in needed)


def new_entry(key: str, fields: Mapping[str, str]) -> str:
    """Return an entry whose fields print as the plain text given."""
    lines = []
    for name, text in fields.items():
        if name == "doi":
            value = re.sub(r"[{}\\]", "", text)
        elif name == "author":
            value = _names(" and ".join(map(_typed_name, text.split(" and "))))
        else:
            value = f"{{{_escaped(text)}}}" if name == "title" else _escaped(text)
        lines.append(f"  {name} = {{{value}}},\n")
    key = re.sub(r"[^\w:./+-]+", "-", key)
    return f"@misc{{{key},\n{''.join(lines)}}}"


def mended_entry(entry: str) -> str:
    """Return a user's entry with its LaTeX as typed, and with the signs that are meant as text."""
    return _FIELD.sub(lambda found: f"  {found[1]} = {{{_mended(*found.groups())}}},\n", entry)


def _mended(name: str, value: str) -> str:
    if name.lower() in _VERBATIM:
        return value
    value = _TYPED_LATEX.sub(lambda f: f["kept"] or _SIGNS[f["brace"] or f["sign"]], value)
    value = _with_symbols(value)
    return _names(value) if name.lower() in ("author", "editor") else value


def _escaped(text: str) -> str:
    return _with_symbols(" ".join(text.split()).translate(str.maketrans(_SIGNS)))


def _with_symbols(text: str) -> str:
    def command(found: re.Match[str]) -> str:
        if not found.lastindex:
            return rf"{{{{\ensuremath{{{_SYMBOLS[found[0]]}}}}}}}"
        level = "sub" if found[1] else "super"
        figures = unicodedata.normalize("NFKC", found[0]).replace("−", "--")
        return rf"\text{level}script{{{figures}}}"

    text = re.sub(r"[\u2000-\u200a\u202f]", " ", unicodedata.normalize("NFC", text))
    return _SYMBOL.sub(command, text)


def _typed_name(name: str) -> str:
    """Braces keep an organisation's name whole, and a list that has only commas between names."""
    if whole := re.fullmatch(r"\s*\{([^{}]*)\}\s*", name):
        return f"{{{_escaped(whole[1])}}}"
    name = name.strip(", ")
    return f"{{{_escaped(name)}}}" if name.count(",") > 1 else _escaped(name)


def _names(field: str) -> str:
    """bibtex refuses stray commas in a name, and cuts an initial to its first byte."""
    names = []
    for words in _split(field, r"\s+and\s+"):
        parts = _split(name := words.strip().rstrip(","), ",")
        if len(parts) > 3:
            name = f"{{{name}}}"
        elif len(parts) > 1:
            name = ",".join([*parts[:-1], _whole_initials(parts[-1])])
        else:
            *given, family = _split(name, r"\s+")
            name = " ".join([*map(_whole_initials, given), family])
        names.append(name)
    return " and ".join(names)


def _whole_initials(given: str) -> str:
    return re.sub(r"(?<![^\s~-])[^\0-\x7f]", r"{\\relax \g<0>}", given)


def _split(text: str, separator: str) -> list[str]:
    """Split as bibtex does, which is never inside braces."""
    parts, start = [], 0
    for found in re.finditer(separator, text):
        if text.count("{", 0, found.start()) == text.count("}", 0, found.start()):
            parts.append(text[start : found.start()])
            start = found.end()
    return [*parts, text[start:]]
