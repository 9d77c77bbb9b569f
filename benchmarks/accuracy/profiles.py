"""The Florida cores fitted again, with the authors' settings, against their published fits."""

from mixlife.kb.messages import listening
from mixlife.models.lab import fit_profiles

from ..common import print_markdown
from ._florida import AUTHORS, florida


def main():
    cores, points, _ = florida()
    with listening(lambda _: None):
        fits = fit_profiles(points, **AUTHORS).results.set_index("profile")
    rows = []
    for name in ("diffusion", "surface_chloride"):
        ratios = (fits[name] / cores[f"published_{name}"]).dropna()
        rows.append(
            {
                "Quantity": name,
                "Published": cores[f"published_{name}"].count(),
                "Fitted": len(ratios),
                "Median ratio": ratios.median(),
                "Within 10 %": ratios.between(0.9, 1.1).sum(),
            }
        )
    print_markdown(rows)


if __name__ == "__main__":
    main()
