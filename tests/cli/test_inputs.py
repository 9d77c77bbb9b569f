import click
import pytest
from click.testing import CliRunner

from mixlife.cli.inputs import mapping_options, reading_of


@click.command()
@click.argument("file")
@mapping_options
def shares(file, mapping):
    rows = reading_of(file, (), mapping).rows
    click.echo(rows.loc[0, ["fly_ash_pct", "slag_pct", "age_days"]].astype(float).tolist())


def test_options_add_to_a_mapping_file_and_outrank_it(tmp_path):
    (table := tmp_path / "table.csv").write_text("w_b,X (n=3),Y\n0.4,20,30\n")
    (mapping := tmp_path / "map.toml").write_text('[columns]\n"X (n=3)" = "ignore"\nY = "slag, %"')
    options = ["--column", "X (n=3)=fly_ash_pct", "--set", "age_days=56", "--mapping", str(mapping)]
    assert CliRunner().invoke(shares, [str(table), *options]).output == "[20.0, 30.0, 56.0]\n"
    assert "HEADER=MEANING" in CliRunner().invoke(shares, [str(table), "--column", "X"]).output


@pytest.mark.parametrize(("file", "mixes"), [(None, ()), ("table.csv", ["w_b=0.4"])])
def test_a_command_takes_a_file_or_typed_mixes(file, mixes):
    with pytest.raises(click.UsageError, match="Give a file"):
        reading_of(file, mixes)
