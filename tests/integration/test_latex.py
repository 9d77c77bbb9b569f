"""What `cite` writes goes through bibtex and pdflatex. The references typed here are made up."""

import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from mixlife import kb
from mixlife.kb.paths import SEEDS
from mixlife.kb.text import plain

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("bibtex", "pdflatex", "pdftotext"))),
    reason="needs bibtex, pdflatex and pdftotext",
)

MIX = {"mix": "A", "w_b": 0.4, "age_days": 28, "dnssm": 8.2}
# The page is so wide that no reference is broken.
DOCUMENT = r"""\documentclass{article}%s
\pdfpagewidth=200cm \textwidth=190cm \pagestyle{empty}
\begin{document}\nocite{*}\bibliographystyle{%s}\bibliography{references}\end{document}
"""
STYLES = {
    "plain": "",
    "abbrvnat": r"\usepackage[numbers]{natbib}",
    "plainnat": r"\usepackage[numbers]{natbib}\usepackage{url}",
}
OWN = r"""
@article{signs_1, author={Smith, A., Jones, B., Lee, C.,}, journal={Cement & Lime}, year=2020,
  title={Mix_a at 50% for $5 or $10, #2, 10^3, ~7 mm, <4 \{kept},
  doi={10.1234/a_b_c}, url={https://example.org/a_b?c=1&d=2}}
@article{latex, author={M{\"u}ller, J. and {Lime and Sons, Ltd}}, journal={J}, year=2021,
  title={Uptake of {CO$_2$} at 10$^{-12}$ and $\sim$5\% by \emph{Bacillus} in mix\_b for US$ 3}}
@book{accents, author={Émile Dąbrowski and Đorđević, Željko and Guðmundsson, Þór}, year=2022,
  title={Béton armé: β-C₂S at ≥ 20 °C, 10⁻¹² m²/s
    on a second_line}, publisher={Presses «Ponts»}}
@article{scripts, author={张, 伟 and Иванов, Пётр and Nguyễn, Văn}, journal={J}, year=2023,
  title={混凝土 and Σκυρόδεμα in the sea}}
"""
TYPED = {
    "My lab, {2}": {"title": r"Typed a_b $c$ 5% d&e #f g^h ~i \input{j} <k> |l", "year": "2019"},
    "commas": {"author": "Abel, A., Baker, B., and Öz, Çelik", "title": "Of α-quartz and CO₂"},
    "实验室": {"author": "王, 芳", "title": "氯离子 ingress", "journal": "https://example.org/x_y"},
    "bare": {"doi": "10.1234/only_a_doi"},
}


def typeset(folder, references, style):
    """Return the text of the PDF, and the list that bibtex made for it."""
    (folder / "references.bib").write_text(references, "utf-8")
    (folder / "paper.tex").write_text(DOCUMENT % (STYLES[style], style))
    # Fonts that TeX draws on first use stay from one run to the next.
    fonts = Path(__file__).parents[2] / ".pytest_cache" / "texmf"
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    for command in (latex, ["bibtex", "paper"], latex, ["pdftotext", "-raw", "paper.pdf"]):
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | {"TEXMFVAR": str(fonts)},
            capture_output=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout.decode(errors="replace")[-1500:]
    return ((folder / name).read_text("utf-8") for name in ("paper.txt", "paper.bbl"))


def letters(text):
    return re.sub(r"[^a-z0-9]", "", plain(text.replace("ı", "i")))


def test_every_bundled_source_and_public_set_is_printed(run, db, tmp_path):
    for path in (SEEDS / "datasets").glob("*.toml"):
        entry = tomllib.loads(path.read_text("utf-8"))
        address = {"journal": f"https://github.com/{entry['repository']}"}
        kb.add(
            MIX | {"mix": path.stem}, source_key=path.stem, reference=address | entry["reference"]
        )
    held = kb.sql("SELECT key, coalesce(title, journal, doi, '') AS text FROM source")
    text, listed = typeset(tmp_path, kb.cite(held["key"]), "abbrvnat")
    assert listed.count(r"\bibitem") == len(held) > 300
    printed = letters(text)
    assert [title for title in held["text"] if letters(title) not in printed] == []
    assert "KAIST. Chloride migration" in text and "UTFviii" not in listed


def test_the_sources_inside_the_public_sets_are_printed(run, db, reference, tmp_path):
    assert run("datasets", "add", "--all", "--folder", reference).exit_code == 0
    records = kb.query(where=["bundled=no"])
    _, listed = typeset(tmp_path, kb.cite(records), "plain")
    assert listed.count(r"\bibitem") == len({*records["source"], *records["collection"]}) > 200


@pytest.mark.parametrize("style", STYLES)
def test_users_references_are_printed_as_they_were_meant(run, db, tmp_path, style):
    (tmp_path / "own.bib").write_text(OWN, "utf-8")
    kb.add(tmp_path / "own.bib")
    for key in re.findall(r"@\w+\{(\w+)", OWN):
        kb.add(MIX | {"mix": key}, source_key=key)
    for key, fields in TYPED.items():
        kb.add(MIX | {"mix": key}, source_key=key, reference=fields)
    done = run("cite", "--mine")
    text, listed = typeset(tmp_path, done.stdout, style)

    assert listed.count(r"\bibitem") == 8
    printed = plain(text)
    for piece in (
        *(
            "Smith, A., Jones, B., Lee, C.",
            "at 50% for $5 or $10, #2, 10",
            "<4 {kept",
            "Cement & L",
        ),
        *("Müller", "Lime and Sons, Ltd", "∼5% by bacillus", "for us$ 3"),
        *("Béton armé", "β-C2S at ≥ 20", "on a second", "in the sea"),
        *("$c$ 5% d&e #f", r"\input{j} <k> |l", "Abel, A., Baker, B.", "α-quartz and CO2"),
    ):
        assert plain(piece) in printed
    # The default font draws an underscore as a line, which is no text in the PDF.
    for piece in (r"Mix\_a", r"mix\_b", r"x\_y", r"only\_a\_doi", r"10\textasciicircum{}3", "$_2$"):
        assert piece in listed
    if style != "plain":
        assert "example.org/a_b?c=1&d=2" in text and letters("10.1234/a_b_c") in letters(text)
    # pdflatex has no font for these, so they reach the list for another engine, with a notice.
    assert all(word in listed for word in ("混凝土", "Иванов", "Σκυρόδεμα", "氯离子", "Dąbrowski"))
    assert "scripts, 实验室." in done.stderr
