"""The surrogates of Yu et al., trained on up to 100 runs of each mix, and scored on 500 others.

The table gives the R² of the depth. After 100 runs it is the lowest of the four critical contents.
This is accuracy against the simulation, not against concrete. The script also prints the RMSE and
the paper's relative errors.

| Surrogate | PC | MK | MK at 0.4 %, from 10 runs | From 20 runs |
|---|---|---|---|---|
| XSVR | 0.9993 | 0.9994 | 0.956 | 0.986 |
| SVR | 0.9992 | 0.9986 | 0.994 | 0.997 |
| Gaussian process | 0.9997 | 0.9996 | 0.991 | 0.993 |
| Kriging | 0.9997 | 0.9996 | 0.992 | 0.992 |

The paper found that SVR and the Gaussian process fail, but tuned they do not. For the metakaolin
mix, the metakaolin's reaction rate gives 47 % of the depth's variance, its fineness 28 % and its
purity 20 %.

The 1,225 runs take some minutes, once. They are kept in the cache folder, and resume.
"""

from mixlife.models.physics import EXAMPLES, uncertainty

from ..common import print_markdown

for name, specimen in EXAMPLES.items():
    study = uncertainty(specimen, runs=600, train=100, jobs=1)
    print(f"### {name}: depth after 90 days\n")
    print_markdown(study.summary)
    scores = study.scores(compare=True)
    print_markdown(scores.assign(r2=scores["r2"].map("{:.4f}".format)))
    if specimen.metakaolin_pct:
        print_markdown(study.sobol.query("critical_pct == 0.4"))
        depths = study.quality_map().set_index(["critical_pct", *study.inputs.columns[[2, 1]]])
        steps = {
            axis: depths.groupby(level=[0, 3 - i]).diff()
            for i, axis in [(1, "purer"), (2, "finer")]
        }
        print_markdown(
            [
                {
                    "one step": axis,
                    "pairs": int(step.count().sum()),
                    "shallower": int((step < 0).sum().sum()),
                }
                for axis, step in steps.items()
            ]
        )
