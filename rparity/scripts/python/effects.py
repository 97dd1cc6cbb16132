"""Noting what a port does to the world, through Python's audit events."""

import os
import sys
import sysconfig
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

_REASONS = {
    **dict.fromkeys(
        ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"), "starts a program"
    ),
    **dict.fromkeys(("os.remove", "os.rmdir", "shutil.rmtree"), "deletes a file"),
}
# These reach their databases from compiled code, which raises no event.
_DRIVERS = ("duckdb", "psycopg", "psycopg2", "pyodbc", "oracledb", "cx_Oracle", "MySQLdb", "connectorx")
_CODE = (".py", ".pyc", ".pyi", ".nbi", ".nbc")
_STANDARD = sysconfig.get_path("stdlib")


@dataclass
class Effects:
    """``copy`` is the folder that holds the private copy."""

    copy: str
    read: dict[str, None] = field(default_factory=dict)
    written: dict[str, None] = field(default_factory=dict)
    listed: dict[str, None] = field(default_factory=dict)
    reasons: dict[str, None] = field(default_factory=dict)

    def is_own(self, file: str) -> bool:
        return file.startswith(self.copy) and "site-packages" not in file

    def _is_asked_for(self) -> bool:
        """Whether the project's code made the call, perhaps through the standard library, and no package."""
        frame: FrameType | None = sys._getframe(2)
        while frame and frame.f_code.co_filename.startswith((_STANDARD, "<frozen")):
            if "site-packages" in frame.f_code.co_filename or "importlib" in frame.f_code.co_filename:
                return False
            frame = frame.f_back
        return frame is not None and self.is_own(frame.f_code.co_filename)

    def note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if isinstance(arguments[0], str | os.PathLike) and not str(arguments[0]).endswith(_CODE):
                writes = arguments[2] & (os.O_WRONLY | os.O_RDWR)
                (self.written if writes else self.read)[os.path.realpath(arguments[0])] = None
        elif event in ("os.listdir", "os.scandir"):
            if isinstance(arguments[0], str | os.PathLike) and self._is_asked_for():
                self.listed[os.path.realpath(arguments[0])] = None
        elif event in _REASONS:
            if self._is_asked_for():
                self.reasons[_REASONS[event]] = None
        elif event == "socket.connect" and isinstance(arguments[1], tuple):
            self.reasons["opens a network connection"] = None
        elif (event == "sqlite3.connect" and str(arguments[0]) not in (":memory:", "")) or (
            event == "import" and arguments[0] in _DRIVERS
        ):
            self.reasons["opens a database"] = None
