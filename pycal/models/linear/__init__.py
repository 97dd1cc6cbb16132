"""Linear and generalised linear models: ``lm``, ``glm`` and ``glm_nb``."""
