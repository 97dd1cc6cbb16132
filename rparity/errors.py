"""The exceptions and warnings that rparity raises."""

from collections.abc import Sequence


class RparityError(Exception):
    """The root of rparity's exceptions."""


class RError(RparityError):
    """R stopped with an error. ``message`` is R's own text and ``warnings`` are those it gave first."""

    def __init__(self, message: str, warnings: Sequence[str] = ()) -> None:
        super().__init__("\n".join([f"R stopped: {message}", *(f"R warned: {text}" for text in warnings)]))
        self.message = message
        self.warnings = tuple(warnings)


class RUnavailable(RparityError):
    """R is not installed or does not start. Run ``rparity r install``, or see ``rparity r status``."""


class MissingPackage(RUnavailable):
    """The code needs an R package that is not installed. Add it with ``rparity r add``."""


class RInterrupted(RparityError):
    """R did not finish. ``output`` is the last that it printed. The next call starts a new R."""

    def __init__(self, message: str, output: str = "") -> None:
        last = "\n".join(output.splitlines()[-20:])
        super().__init__(f"{message} Its last output:\n{last}" if last.strip() else message)
        self.output = output


class RExited(RInterrupted):
    """The code called ``quit()``, crashed R, or printed so much that R was stopped."""


class RTimeout(RInterrupted):
    """R ran past the time limit and was stopped. Pass a larger ``timeout`` if it needs longer."""


class InstallError(RparityError):
    """R or an R package could not be installed. Running the command again is safe."""


class ConversionError(RparityError):
    """A value has no exact counterpart on the other side. Convert it yourself first."""


class RecordingError(RparityError):
    """A recording is damaged or from a newer rparity. Record it again, or upgrade."""


class MissingRecording(RecordingError):
    """This code has not been recorded with these inputs. The message gives the command to run."""


class ScriptError(RparityError):
    """A script failed or ran past a limit. The message ends with its last output."""

    def __init__(self, script: object, problem: str, output: str = "") -> None:
        super().__init__(f"{script} {problem}" + (f"\nIts last output:\n{output}" if output else ""))


class NothingCompared(RparityError):
    """Both sides are empty, so their agreement would prove nothing."""


class NotOffered(RparityError):
    """A port raises this for a method or option that it does not have."""


class ParityError(RparityError, AssertionError):
    """The port's value differs from R's."""


class RWarning(UserWarning):
    """A warning that R gave while evaluating the code."""
