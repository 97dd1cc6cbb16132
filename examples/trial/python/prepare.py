import pandas as pd


def read_trial(path):
    trial = pd.read_csv(path)
    trial["arm"] = pd.Categorical(trial["arm"], ["Placebo", "Low", "High"])
    trial["change"] = trial["week12"] - trial["baseline"]
    return trial
