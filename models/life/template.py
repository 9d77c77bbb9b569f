"""The project file that a user fills in."""

from ...kb.reading.files import VERSION
from .assumptions import RandomVariable, assumption_table, default


def project_template() -> str:
    """Return a project file that lists every setting at its default, commented out."""
    lines = [
        "# A mixlife project. Take the # off a line to set it. Options override this file.",
        f"version = {VERSION}\n",
        '# exposure = ["XS3", "XC4"]\n# cover_mm = 75\n# life_years = 100\n# temperature_c = 10',
        '# surface_chloride_pct = 3  # of binder\n# resistance_class = "very high"',
        "# max_dnssm = 4.0  # at 28 days, in 10⁻¹² m²/s",
        '# strength = "C40/50"  # or "5000 psi", or a mean in MPa',
        "# max_charge = 1500  # coulombs",
        '# min_resistivity = "21 kΩ·cm surface"',
    ]
    group = None
    for name, entry in assumption_table().items():
        if entry["group"] != group:
            group = entry["group"]
            lines.append(f"\n## {group.replace('_', '-').capitalize()}")
        value = default(name)
        if isinstance(value, RandomVariable):
            moments = (f"{key} = {entry[key]}" for key in vars(value) if key in entry)
            text = f"{{ {', '.join(moments)} }}"
        elif isinstance(value, str):
            text = f'"{value}"'
        else:
            text = "…" if value is None else str(value)
        about = [entry["label"], entry["unit"], " | ".join(entry.get("choices", ()))]
        about.append("or your table's .toml file" if "or_file" in entry else "")
        about.append("" if entry["confirmed"] else "unconfirmed")
        lines.append(f"# {name} = {text}  # {', '.join(filter(None, about))}")
    return "\n".join(lines) + "\n"
