"""The rows at which two tables first part, and what those rows have in common."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rparity.experiments.atoms import Atom, folded

_SHOWN = 3
_MOST_CELLS = 1_000_000
# Rows share something only if so many rows taken at random would seldom do so.
_CHANCE = 0.02


def _comparable(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(float, na_value=np.nan)
        return pd.Series(np.char.mod("%.7g", np.where(numbers == 0, 0, numbers)), dtype=object).where(
            ~np.isnan(numbers), "NA"
        )
    text = column.astype(object).map(str).str.removesuffix(" 00:00:00").where(column.notna(), "NA")
    return text.reset_index(drop=True)


def _table(atom: Atom) -> pd.DataFrame | None:
    value = atom.note.packed.value
    if not isinstance(value, pd.DataFrame | pd.Series) or not 0 < value.size <= _MOST_CELLS:
        return None
    frame = value.to_frame(atom.label) if isinstance(value, pd.Series) else value
    columns = dict(frame.items())
    if frame.index.dtype.kind not in "iu" or frame.index.name:
        levels = {
            name or f" {i}": pd.Series(frame.index.get_level_values(i))
            for i, name in enumerate(frame.index.names)
        }
        columns = levels | columns
    return pd.DataFrame({str(name): _comparable(column) for name, column in columns.items()})


def _lacking(rows: pd.DataFrame, among: pd.DataFrame) -> np.ndarray:
    """Which rows the other table lacks, or has fewer times."""
    ours, theirs = (pd.util.hash_pandas_object(table, index=False) for table in (rows, among))
    return np.asarray(ours.groupby(ours).cumcount() >= ours.map(theirs.value_counts()).fillna(0))


def _in_common(table: pd.DataFrame, chosen: np.ndarray, code: str) -> Iterator[tuple[float, str]]:
    """What the chosen rows share, each with the logarithm of its chance."""
    spelled = {f"{float(number):.7g}" for number in re.findall(r"(?<![\w.])\d*\.?\d+", code)}
    for name, column in table.items():
        name = "the label" if name.startswith(" ") else name
        values = sorted(set(column[chosen]))
        on_edge = set(values) <= spelled and folded(name) in map(folded, re.findall(r"\w+", code))
        if len(values) > 1 and not on_edge:
            continue
        chance = chosen.sum() * np.log(column.isin(values).mean())
        if values == ["NA"]:
            yield chance - 1, f"{name} is missing"
        elif on_edge:
            yield chance - 2, f"{name} is {' or '.join(values)}, a boundary in the code"
        elif chosen.sum() > 1:
            yield chance, f"{name} is {values[0]}"


def _described(table: pd.DataFrame, chosen: np.ndarray, code: str, apart: str = "") -> str:
    others = table.drop(columns=apart, errors="ignore")
    keys = next((list(others)[:n] for n in range(1, 4) if not others.iloc[:, :n].duplicated().any()), [])
    first = np.flatnonzero(chosen)[:_SHOWN]
    named = [
        " and ".join(f"{key} = " * bool(key[0] != " ") + table[key][i] for key in keys) or f"row {i + 1}"
        for i in first
    ]
    text = "; ".join(named) + "; ..." * bool(chosen.sum() > _SHOWN)
    chance, shared = min(_in_common(others, chosen, code), default=(0.0, ""))
    return f"({text})." + f" In each, {shared}." * bool(chance < np.log(_CHANCE))


def rows_that_part(in_r: Atom, in_port: Atom, code: str) -> str:
    """A sentence on the rows, or nothing where the values are no tables or all their rows differ."""
    theirs, ours = _table(in_r), _table(in_port)
    if theirs is None or ours is None:
        return ""
    names = {folded(name): name for name in theirs}
    ours = ours.rename(columns=lambda name: names.get(folded(name), name))
    ours = ours.loc[:, ~ours.columns.duplicated()]
    shared = [name for name in theirs if name in ours]
    # Columns whose values the sides mostly share tell the rows apart.
    keys = [n for n in shared if max(theirs[n].isin(ours[n]).mean(), ours[n].isin(theirs[n]).mean()) == 1]
    if len(theirs) != len(ours):
        sentences = [
            f"Only {side} has {only.sum()} of its {len(table)} rows {_described(table, only, code)}"
            for side, table, other in (("R", theirs, ours), ("the port", ours, theirs))
            if keys and 0 < (only := _lacking(table[keys], other[keys])).sum() < len(table)
        ]
        return " ".join(sentences)
    if (column := names.get(in_r.label, "")) not in shared:
        return ""
    keys = [name for name in keys if sorted(theirs[name]) == sorted(ours[name]) and name != column]
    apart = _lacking(theirs[[*keys, column]], ours[[*keys, column]])
    if not keys or not 0 < apart.sum() < len(theirs):
        return ""
    return (
        f"{column} differs in {apart.sum()} of {len(theirs)} rows {_described(theirs, apart, code, column)}"
    )
