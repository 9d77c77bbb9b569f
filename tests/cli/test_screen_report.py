"""The decision in the terminal, on the first page and in US units. All mixes are made up."""

import html
import io
import json
import math
import re
from pathlib import Path

import pandas as pd
import pytest

import mixlife
from mixlife.cli.reports.html import html_report
from mixlife.cli.reports.verdicts import answer_block
from mixlife.models.printed_units import printed_in

CASES = Path(__file__).parents[1] / "cases" / "life"
SITE = ["--exposure", "XS3", "--life", 100, "--temperature", 10, "--surface-chloride", 3]
PIER = [*SITE, "--cover", 75]


def text_of(page):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", page, flags=re.S))


def written(run, tmp_path, *arguments):
    done = run("screen", *arguments, "--html", tmp_path / "r.html", "--replace")
    assert done.exit_code == 0, done.output
    return " ".join(done.stdout.split()), (tmp_path / "r.html").read_text("utf-8")


def first_page(page):
    return page.split('<div class="first">')[1].split("</section>")[0]


@pytest.mark.parametrize(("requirement", "most"), [(PIER, 60), (SITE, 60), ([], 45)])
def test_the_example_fits_a_page(run, requirement, most):
    printed = run("screen", "--example", *requirement).stdout
    lines = printed.splitlines()
    assert len(lines) <= most and max(map(len, lines)) <= 80
    assert "NT Build 492 classes" in printed and "MICP treatment" in printed
    assert printed.count("Dnssm is the") == 1 and "Nearest published" not in printed


def test_the_bridge_has_one_recommendation_in_every_output(run, tmp_path):
    bridge = (CASES / "bridge.xlsx", *PIER)
    found = json.loads(run("screen", *bridge, "--format", "json").stdout)
    assert len(found["mixes"]) == 5
    assert all(mix["life_at_target"] > 0 and mix["co2_kg_m3"] > 0 for mix in found["mixes"])
    advice = found["recommendation"]
    assert (advice["action"], advice["mix"]) == ("use", "M3 FA+SF")
    printed, page = written(run, tmp_path, *bridge)
    assert advice["text"] in printed[:200] and advice["text"] in text_of(first_page(page))
    assert not re.search(r" --[a-z]|mixlife [a-z]|\(set |MICP", text_of(page))
    assert "fib Bulletin 34 (2006), Model Code" in page and "EN 206, Concrete" in page


def test_warnings_stay_in_the_short_report_and_on_the_first_page(run, tmp_path):
    mixes = [
        "mix=odd,w_b=0.6,binder_kg_m3=400,dnssm=1,age_days=28",
        "mix=far,w_b=0.4,pozzolan_pct=70",
    ]
    typed = [word for mix in mixes for word in ("--mix", mix)]
    printed, page = written(run, tmp_path, *typed, *PIER, "--surface-chloride", 0.5)
    for text in ("multiply it by about six", "at odds", "outside the data"):
        assert text in printed.lower() and text in text_of(first_page(page)).lower()
    assert "conflict" in printed


def test_the_first_page_has_the_title_block_and_the_mix_to_use_among_many(run, tmp_path):
    name = "Northern Ready-Mix marine grade C40/50, number {}"
    mixes = pd.DataFrame({"mix": map(name.format, range(30)), "w_b": 0.36, "binder_kg_m3": 420})
    mixes = mixes.assign(fly_ash_pct=22, age_days=28, dnssm=3 + mixes.index / 20)
    mixes.assign(price_per_m3=150 - mixes.index).to_csv(tmp_path / "m.csv", index=False)
    (tmp_path / "p.toml").write_text('title = "Quay <3>"\nclient = "Port & Co"\nreference = 117')
    _, page = written(run, tmp_path, tmp_path / "m.csv", *PIER, "--project", tmp_path / "p.toml")
    first = first_page(page)
    for text in ("<h1>Quay &lt;3&gt;", "Port &amp; Co", "<dd>117<", f"<td>{name.format(29)}<"):
        assert text in first
    assert first.count("<tr>") <= 9 and first.count("<figure>") == 1
    assert "number 29" in " ".join(re.findall(r"<text[^>]*>([^<]*)", first))
    assert all(f"<td>{name}<" in page.split("All mixes")[1] for name in mixes["mix"])


def test_sections_are_chosen_and_micp_comes_with_a_treatment(run):
    def titles(mixes="w_b=0.4", sections=None, **options):
        page = html_report(mixlife.screen(mixes, max_dnssm=5, **options), "", sections)
        return " ".join(re.findall(r"<h2>([^<]*)", page)[1:])

    assert titles(sections=["inputs"]) == "Inputs"
    assert "Working" in titles() and "MICP" not in titles()
    assert "What if" in titles(micp="surface")
    assert "MICP" in titles("w_b=0.4,dnssm=4,treatment=MICP")
    wrong = run("screen", "--example", "--html", "r.html", "--sections", "workings")
    assert wrong.exit_code == 2 and "Choose from working" in wrong.stderr


def test_csv_carries_its_requirement_and_reads_back(run, tmp_path):
    options = (*PIER, "--target-beta", 1.5, "--format", "csv")
    printed = run("screen", "--example", *options).stdout
    table = pd.read_csv(io.StringIO(printed))
    assert set(table["requirement"]) == {
        "XS3, 100 years, cover 75 mm, 10 °C, surface chloride 3 %; target_beta = 1.5"
    }
    (tmp_path / "again.csv").write_text(printed, encoding="utf-8")
    again = run("screen", tmp_path / "again.csv", *options)
    assert "requirement" not in again.stderr
    pd.testing.assert_series_equal(pd.read_csv(io.StringIO(again.stdout))["beta"], table["beta"])


def test_us_units_give_back_the_files_own_figures_and_leave_csv_alone(run, tmp_path):
    deck = (CASES / "us-deck.csv", "--exposure", "C2,F3", "--strength", "5000 psi", "--life", 75)
    deck += ("--cover", "2.5 in", "--temperature", "50 F", "--surface-chloride", 3)
    deck += ("--min-cement", "700 lb/yd3")
    printed, page = written(run, tmp_path, *deck, "--units", "us", "--details")
    for text in (printed, " ".join(text_of(page).split())):
        for figure in ("cover 2.5 in, 50 °F", "6,120 measured", " 168 ", "per yd³", "11.5 kΩ·cm"):
            assert figure in text
        assert "658 lb/yd³ is under the project's 700" in text
    assert not re.search(r"\d (mm|MPa|kg/m³|°C)\b", printed.split("Assumptions")[0])
    si, us = (
        run("screen", *deck, "--units", name, "--format", "csv").stdout for name in ("si", "us")
    )
    assert si == us


def test_a_priced_offer_reads_on_its_own(run, tmp_path):
    (tmp_path / "m.csv").write_text(
        "Supplier,mix,w_b,binder_kg_m3,fly_ash_pct,dnssm,age_days,Price (£/m3)\n"
        "Quay & Co,A,0.36,420,22,4,28,£142.50\nAtlas,B,0.36,420,22,30,28,131\n",
        "utf-8",
    )
    (tmp_path / "p.toml").write_text("exchange_rate = 0.79\nthickness_mm = 300")
    asked = (*PIER, "--life", 75, "--exposure", "XC4", "--project", tmp_path / "p.toml")
    printed, page = written(run, tmp_path, tmp_path / "m.csv", *asked)
    first = " ".join(text_of(first_page(page)).split())
    for text in (printed, first):
        assert "Use A (Quay & Co)." in text and "142.50" in text and "131.00" in text
        assert "300 mm thick and repair it for 150 years" in text
        assert "Dnssm measured at 28 d" in text and "as no depth was measured" in text
    assert "B Atlas fails" in first and " 0 25 50 75 " in first
    assert "US$ 400 per m² repaired, times the exchange rate of 0.79" in page


def test_a_small_addition_is_not_written_as_none(run):
    printed = run("screen", "--mix", "water=180, cement=398, slag=2", "--details").stdout
    assert "0.5 % slag" in printed and "0 % slag" not in printed


def test_the_page_gives_the_readers_warnings_without_their_remedies(run, tmp_path):
    (tmp_path / "a.csv").write_text("Mix,w/c,Slag (%),Colour\nA,0.4,50,grey\nB,14,50,grey\n")
    (tmp_path / "b.csv").write_text("Mix,w/b,Truck\nC,0.4,red\n")
    files = (tmp_path / "a.csv", tmp_path / "b.csv")
    assert "give --column" in run("screen", *files, "--html", tmp_path / "r.html").stderr
    text = text_of((tmp_path / "r.html").read_text("utf-8"))
    assert "Not read: 'Colour'." in text and "Not read: 'Truck'." in text and "Refused" in text
    assert "--" not in text and "mapping" not in text


@pytest.mark.parametrize("cover", [63.5, 62.992, 75])
def test_no_figure_contradicts_its_verdict(cover):
    project = mixlife.Project("XS3", cover, 100, 10, 3)
    mix = {"w_b": 0.38, "binder_kg_m3": 420, "fly_ash_pct": 25}
    needed = mixlife.chloride_life(project, 5, mix=mix).dnssm_needed
    rows = [mix | {"dnssm": needed * (1 + step / 5000)} for step in range(-40, 41, 2)]
    found = mixlife.screen(rows, project=project)
    for units, given in (("si", cover), ("us", math.ceil(round(cover / 0.254, 6)) / 100)):
        with printed_in(units):
            table = answer_block(found, len(rows)).table
        meets = table["Verdict"].str.startswith("meets")
        assert 0 < meets.sum() < len(rows)
        assert (table["Cover\nneeded"].str[:-3].astype(float) <= given).equals(meets)
        assert (table["Life"].astype(int) >= 100).equals(meets)


def test_a_result_just_over_its_limit_is_not_rounded_to_it():
    mix = {"w_b": 0.4, "age_days": 28}
    over = mixlife.screen(mix | {"dnssm": 10.004}, max_dnssm=10).mixes["reason"].item()
    assert over == "Dnssm 10.004 at 28 d is over 10"
    over = mixlife.screen(mix | {"charge_passed": 1500.3}, max_charge=1500).mixes["reason"].item()
    assert over == "Charge 1501 C at 28 d is over 1500"


def test_the_recommendation_says_when_bars_outweigh_the_price():
    mix = {"w_b": 0.4, "charge_passed": 900, "age_days": 56, "currency": "USD"}
    offers = [("A", "black", 190), ("B", "epoxy", 175)]
    rows = [mix | {"mix": name, "bar": bar, "price_per_m3": price} for name, bar, price in offers]
    said = str(mixlife.screen(rows, max_charge=1500).recommendation)
    assert said.startswith("Use A.")
    assert said.endswith("B has cheaper concrete, but costs more with its bars.")


def test_a_strength_alone_gets_no_chloride_and_no_empty_working(run):
    strength = ("screen", "--example", "--strength", "C35/45")
    assert not re.search("Dnssm|MICP", run(*strength).stdout)
    assert "What if" in run(*strength, "--micp", "surface").stdout
    details = run(*strength, "--details").stdout
    assert "NT Build 492 classes" in details and "Rank" not in details
    assert "Ageing exponent" in run("screen", "--example", *SITE, "--details").stdout


def test_what_holds_for_every_row_is_said_once(run):
    printed = run("screen", "--example", "--exposure", "XC3", "--life", 100, "--cover", 40).stdout
    assert printed.count("Within the limits") > 1 and printed.count("by its limits only") == 1


def test_a_clients_page_holds_no_advice_on_typing(run, tmp_path):
    (tmp_path / "t.csv").write_text("mix,w_b,Fly ash (%)\nA,0.4,25\nB,0.4,\n", encoding="utf-8")
    screen = (tmp_path / "t.csv", "--class", "high")
    _, page = written(run, tmp_path, *screen)
    assert "is read as none" in page and "n.r." not in page and "t.csv, 2 mixes" in page
    _, page = written(run, tmp_path, *screen, "--sections", "none")
    assert page.count("<section>") == 1
