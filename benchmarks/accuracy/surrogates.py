"""Paper 5's surrogates: trained on up to 100 runs of each of its mixes, scored on 500 others.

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
