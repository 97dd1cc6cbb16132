"""The pinned R environments that ``rparity r install`` builds from conda-forge."""

from rparity.errors import RUnavailable

DEFAULT_PROFILE = "r4.5"

PROFILES = {
    "r4.5": {
        "r-base": "4.5.3",
        "rpy2": "3.6.8",
        "r-mass": "7.3_66",
        "r-vgam": "1.1_14",
        "r-rms": "8.1_1",
        "r-dharma": "0.4.7",
        "r-qgam": "2.0.0",
        "r-mgcv": "1.9_4",
        "r-lme4": "2.0_6",
        "r-glmmtmb": "1.1.14",
        "r-proc": "1.19.1",
        "r-car": "3.1_5",
        "r-emmeans": "2.0.4",
        "r-sandwich": "3.1_3",
        "r-lmtest": "0.9_40",
    },
    "r4.3": {
        "r-base": "4.3.3",
        "rpy2": "3.5.11",
        "r-mass": "7.3_60.0.1",
        "r-vgam": "1.1_13",
        "r-rms": "6.8_1",
        "r-dharma": "0.4.7",
        "r-qgam": "2.0.0",
        "r-mgcv": "1.9_3",
        "r-car": "3.1_3",
        "r-emmeans": "1.11.2_8",
        "r-sandwich": "3.1_1",
        "r-lmtest": "0.9_40",
    },
}

# Installed with the default profile, for the packages whose tests ``rparity capture`` runs. No answer depends
# on it.
TOOLS = {DEFAULT_PROFILE: ["r-testthat"]}


def pinned_specs(profile: str) -> list[str]:
    """The profile's packages as conda match specifications."""
    if profile not in PROFILES:
        raise RUnavailable(f"There is no R profile {profile!r}. Choose from: {', '.join(PROFILES)}.")
    return [f"{name} =={version}" for name, version in PROFILES[profile].items()]
