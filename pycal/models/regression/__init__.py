"""The parts of ``lm``, ``glm`` and ``glm_nb``: responses, predictions, profiles, tables and summaries."""
