"""Results as the lines of a Markdown table."""

from benchmarks.measure import Result

HEADER = (
    "| Work | Rows | pycal | R | Others | Goal | Digits | Peak memory |\n|---|--:|--:|--:|---|---|--:|--:|"
)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def table_line(result: Result) -> str:
    ours = result.seconds["pycal"]
    ratios = {name: seconds / ours for name, seconds in result.seconds.items() if name != "pycal"}
    rivals = {
        name: f"{duration(result.seconds[name])} ({ratio:,.{int(ratio < 20)}f}x)"
        for name, ratio in ratios.items()
    }
    goals = [
        f"{goal:g}x {name}: "
        + ("not run" if name not in ratios else "met" if ratios[name] >= goal else "**missed**")
        for name, goal in result.goals.items()
    ]
    digits = f"{result.digits['pycal']:.0f}" if "pycal" in result.digits else ""
    cells = [
        result.name,
        f"{result.n:,}",
        duration(ours),
        rivals.pop("R", ""),
        "; ".join(f"{name} {text}" for name, text in rivals.items()),
        "; ".join(goals),
        digits + " **differs**" * (not result.agrees),
        f"{result.peak_bytes / 1e6:.1f} MB",
    ]
    return f"| {' | '.join(cells)} |"
