"""Mixed models: lme4's ``lmer``, ``glmer`` and ``glmer.nb``, and ``glmmTMB``."""
