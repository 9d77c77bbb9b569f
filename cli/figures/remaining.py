"""The figure of a standing structure: what reaches its steel, and the chance of corrosion."""

from scipy.special import ndtr

from ...models.life import RemainingLife
from ..output import printable
from ..reports.remaining import headline
from .canvas import COLOURS, Plot, new_figure, styled


@styled
def remaining_plots(life: RemainingLife) -> dict[str, Plot]:
    """Draw the chloride at the steel, or the carbonation depth, and the chance over time."""
    figure, (left, right) = new_figure(1, 2, (8.6, 4.1), sharex=True)
    age, pf, _, mean, highest, low, high = life.curve.to_numpy().T
    if life.critical_chloride_pct is None:
        quantity, noun = "carbonation depth (mm)", "reading"
        limit, name = life.cover_mm, "mean cover"
    else:
        quantity, noun = "chloride at the mean cover (% of binder)", "core"
        limit, name = life.critical_chloride_pct, "mean critical content"
    left.fill_between(age, low, high, alpha=0.15, linewidth=0, label="90 % range")
    left.plot(age, mean, color=COLOURS[0], marker="o", markevery=[0], label=f"mean of the {noun}s")
    if len(life.cores) > 1:
        left.plot(age, highest, color=COLOURS[0], linestyle=":", label=f"highest {noun}")
    left.axhline(limit, color=COLOURS[1], linestyle="--", linewidth=1, label=name)
    left.set(ylabel=quantity, ylim=(0, None))
    pooled = f"all {life.parts.columns[0]}s pooled" if len(life.parts) else "from today"
    right.plot(age, 100 * pf, marker="o", markevery=[0], label=pooled)
    if len(life.parts):
        worst = life.parts.iloc[0]
        label = f"the worst today: {printable(worst.iloc[0])[:30]}"
        right.plot(worst["age_years"], 100 * worst["pf_now"], "^", color=COLOURS[1], label=label)
    accepted = 100 * ndtr(-life.target_beta)
    label = f"accepted (β {life.target_beta:g})"
    right.axhline(accepted, color=COLOURS[1], linestyle="--", linewidth=1, label=label)
    right.set(ylabel="chance that corrosion has begun (%)", ylim=(0, 100))
    for ax in (left, right):
        ax.set_xlabel("age (years)")
        ax.legend(loc="upper left")
    figure.suptitle(headline(life))
    if life.notes:
        figure.supxlabel("Some inputs are doubtful or unconfirmed: see the report.", fontsize=7)
    return {"remaining": Plot(figure, life.curve)}
