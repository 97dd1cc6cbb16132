from pathlib import Path

from prepare import read_trial

trial = read_trial("data/pressure.csv")
Path("output").mkdir(exist_ok=True)

change = trial.groupby("arm", observed=True)["change"]
by_arm = change.agg(patients="size", completed="count", mean_change="mean", sd_change="std")
by_arm.to_csv("output/change_by_arm.csv")

ages = trial.pivot_table("age", "arm", "sex", aggfunc="median", observed=True)
ages.to_csv("output/age_by_arm.csv")
