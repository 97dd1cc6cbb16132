"""Reading a suite's R code from its files."""

import re
from pathlib import Path

_SOURCE = re.compile(r'^source\("([^"]+)"\)\n', re.MULTILINE)


def read_r(module_file: str, name: str = "reference.R") -> str:
    """An R file beside a module, with each file that it sources on a line of its own pasted in, once.

    A recording is known by its code, so the code must be whole.
    """
    seen: set[Path] = set()

    def whole(path: Path) -> str:
        if path in seen:
            return ""
        seen.add(path)
        code = path.read_text(encoding="utf-8")
        return _SOURCE.sub(lambda line: whole((path.parent / line[1]).resolve()), code)

    return whole(Path(module_file).with_name(name).resolve())
