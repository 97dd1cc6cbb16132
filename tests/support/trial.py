"""A small trial's data, with the lines that read it on either side."""

import numpy as np
import pandas as pd
from support.scripts import compare_folder

READ = """import numpy as np, pandas as pd, pycal
from scipy import stats
d = pd.read_csv('data.csv')
f, m = (g.y for _, g in d.groupby('sex'))
tab = pd.crosstab(d.sex, d.e)
"""


def write_trial(folder, analysis, port):
    rng = np.random.default_rng(3)
    d = pd.DataFrame({"arm": rng.choice([*"ABC"], 121), "sex": rng.choice([*"FM"], 121)})
    d["x"] = rng.normal(50, 9, 121).round(3)
    d["y"] = (0.1 * d.x + 0.6 * (d.arm == "B") + 0.4 * (d.sex == "M") + rng.normal(size=121)).round(4)
    d["e"] = 1 * (rng.random(121) < 0.3 + 0.25 * (d.sex == "M"))
    d.to_csv(folder / "data.csv", index=False)
    (folder / "analysis.R").write_text(f'd <- read.csv("data.csv")\n{analysis}\n')
    # Importing scipy.stats takes longer than the rest of a comparison.
    start = READ if "stats" in port else READ.replace("from scipy import stats", "")
    (folder / "port.py").write_text(f"{start}{port}\n")
    return folder


def findings_on(folder, cases, *, wrong):
    """Each case has R's code, the port's, and for its ? a right and a wrong text."""
    analysis = "\n".join(case[0] for case in cases.values())
    port = "\n".join(case[1].replace("?", case[2 + wrong]) for case in cases.values())
    return compare_folder(write_trial(folder, analysis, port)).sections[0].findings
