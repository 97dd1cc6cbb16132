"""Evaluating code in a long-lived R that starts on first use and restarts after a failure."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path

from rparity.errors import MissingPackage
from rparity.runtime.location import locate
from rparity.runtime.process import Worker
from rparity.values import from_python, to_python, wire
from rparity.values.node import Node, named_list, strings
from rparity.values.reply import Reply


class Session:
    """One R at a time, shared by threads, which take turns."""

    def __init__(self, profile: str | None = None) -> None:
        self._profile = profile
        self._worker: Worker | None = None
        self._turn = threading.Lock()
        self._libraries: dict[str, int | None] = {}

    def evaluate(
        self, code: str, inputs: Node, timeout: float, folder: Path | None = None, watch: bool = False
    ) -> Reply:
        """``watch`` has R note the files, folders and packages that the answer comes from."""
        request = named_list(
            {
                "code": strings(code.replace("\r\n", "\n")),
                "inputs": inputs,
                "folder": strings(os.fspath(folder or Path.cwd())),
                "watch": from_python(watch),
            }
        )
        message = wire.dump(request)
        with self._turn:
            if self._worker is not None and self._libraries != _last_changes(self._libraries):
                # R would go on answering with the version of a package that it had loaded.
                self._worker.stop()
            if self._worker is None or not self._worker.usable:
                self._worker, self._libraries = Worker(locate(self._profile)), {}
            data, output = self._worker.exchange(message, timeout)
            answer = wire.load(data).entries()
            self._libraries = self._libraries or _last_changes(answer["libraries"].values)
            if not answer["reusable"].values[0]:
                self._worker.stop()
        for package in answer["missing_package"].values:
            raise MissingPackage(f"R has no package {package!r}. Run: rparity r add {package}")
        packages = answer["packages"]
        return Reply(
            value=answer["value"],
            warnings=tuple(answer["warnings"].values),
            error=next(iter(answer["error"].values), None),
            environment={
                "R": answer["R"].values[0],
                "packages": dict(sorted(packages.entries().items())) if packages.values else {},
                "locale": answer["locale"].values[0],
                "rng": answer["rng"].values,
            },
            drew_random=bool(answer["drew_random"].values[0]),
            files=tuple(answer["files"].values),
            output=output,
            watched=to_python(answer["watched"]) or {},
        )

    def close(self) -> None:
        with self._turn:
            if self._worker is not None:
                self._worker.stop()


def _last_changes(libraries: Iterable[str]) -> dict[str, int | None]:
    return {name: Path(name).stat().st_mtime_ns if Path(name).exists() else None for name in libraries}
