"""pycal's heat map statistic."""

from typing import Any

import pycal


def heatmap_fit(y: Any, p: Any, data: Any, formula: str | None, **options: Any) -> dict[str, Any]:
    model = (y, p) if formula is None else (pycal.glm(formula, data, family="binomial"),)
    result = pycal.heatmap_fit(*model, **options)
    curve = result.curve[::25]
    return {
        "span": result.span,
        "statistic": result.statistic,
        "smoothed": result.points["smoothed"].to_numpy(),
        "p_values": result.points["p_value"].to_numpy(),
        "curve": curve["smoothed"].to_numpy(),
        "curve_p_values": curve["p_value"].to_numpy(),
    }
