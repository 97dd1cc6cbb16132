"""Evaluating code in a long-lived R that starts on first use and restarts after a failure."""

import os
import threading
from pathlib import Path

from rparity.errors import MissingPackage
from rparity.runtime.location import locate
from rparity.runtime.process import Worker
from rparity.values import wire
from rparity.values.node import Node, named_list, strings
from rparity.values.reply import Reply


class Session:
    """One R at a time, shared by threads, which take turns."""

    def __init__(self, profile: str | None = None) -> None:
        self._profile = profile
        self._worker: Worker | None = None
        self._turn = threading.Lock()

    def evaluate(self, code: str, inputs: Node, timeout: float, folder: Path | None = None) -> Reply:
        request = named_list(
            {
                "code": strings(code.replace("\r\n", "\n")),
                "inputs": inputs,
                "folder": strings(os.fspath(folder or Path.cwd())),
            }
        )
        message = wire.dump(request)
        with self._turn:
            if self._worker is None or not self._worker.usable:
                self._worker = Worker(locate(self._profile))
            data, output = self._worker.exchange(message, timeout)
            answer = wire.load(data).entries()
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
        )

    def close(self) -> None:
        with self._turn:
            if self._worker is not None:
                self._worker.stop()
