"""Putting R's calls of one function to the port."""

import contextlib
import io
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from inspect import Parameter
from typing import Any

import numpy as np

from rparity.packages.captures import Call, checksum_of
from rparity.packages.forms import Form, convert, form_for, part_form
from rparity.packages.judge import FunctionRules, Outcome, judge
from rparity.packages.literals import python_call
from rparity.packages.port import Partner, Port, pair
from rparity.ports.generators import generator_at, is_generator, seed_generator
from rparity.values.node import Node

Forms = Mapping[tuple[str, str], Form]

_NOT_OBJECTS = {"data.frame", "factor", "Date", "POSIXct", "difftime", "table"}
_MOST_DEPTH = 5


class Overdue(BaseException):
    """The port's function ran too long. It is no Exception, so that the port cannot catch it."""


class _Unfit(Exception):
    """The call cannot be put to the port."""


class _Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextlib.contextmanager
def _quietly() -> Iterator[Callable[[float], object]]:
    """Silence the port, and give the function that sets its time limit. Only the main thread has one."""

    def expire(*_: object) -> None:
        raise Overdue

    with contextlib.ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(contextlib.redirect_stdout(_Discard()))
        stack.enter_context(np.errstate(all="ignore"))
        if threading.current_thread() is not threading.main_thread() or any(
            signal.getitimer(signal.ITIMER_REAL)
        ):
            yield lambda seconds: None
            return
        stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, expire))
        stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
        yield partial(signal.setitimer, signal.ITIMER_REAL)


@dataclass
class Trial:
    """The calls of one of R's functions, and the ``forms`` in which the port's parameters get values."""

    port: Port
    function: str
    calls: Sequence[Call]
    timeout: float
    forms: Forms = field(default_factory=dict)
    depth: int = 0

    def __post_init__(self) -> None:
        self._places: dict[tuple[str, tuple[str, ...]], list[str | None]] = {}
        if not self.forms:
            seen: dict[tuple[str, str], list[Node]] = {}
            for call in self.calls:
                for key, (_, node) in zip(self.keys(call), call.arguments, strict=True):
                    seen.setdefault(key, []).extend([node] * (call.error is None))
            self.forms = {key: form_for(self._annotation(*key), nodes) for key, nodes in seen.items()}

    def partner(self, call: Call) -> Partner | None:
        return self.port.partner(self.function, call.method)

    def keys(self, call: Call) -> list[tuple[str, str]]:
        """For each argument, the method and the port's parameter."""
        names = tuple(name for name, _ in call.arguments)
        if (call.method, names) not in self._places:
            partner = self.partner(call)
            self._places[call.method, names] = partner.places(names) if partner else [None] * len(names)
        return [(call.method, place or "") for place in self._places[call.method, names]]

    def _annotation(self, method: str, place: str) -> Any:
        if (partner := self.port.partner(self.function, method)) is None:
            return Parameter.empty
        return partner.annotation(partner.has(Parameter.VAR_POSITIONAL) or "" if place == "*" else place)

    @cached_property
    def answering(self) -> set[str]:
        """The methods that gave a value at least once."""
        return {call.method for call in self.calls if call.error is None}

    @cached_property
    def rules(self) -> FunctionRules:
        methods = {call.method for call in self.calls}
        sorts = any(self.port.captures.signatures[method].sorts for method in methods)
        return FunctionRules(self.port.settings, self.function, sorts)

    def run(self, calls: Sequence[Call] | None = None) -> list[Outcome]:
        """The outcome of each call. After one that runs too long, the rest are not tried."""
        outcomes: list[Outcome] = []
        with _quietly() as limit:
            for call in self.calls if calls is None else calls:
                if outcomes and isinstance(outcomes[-1].raised, Overdue):
                    detail = "It was not tried, because an earlier call ran too long."
                    outcomes.append(Outcome(call, "unchecked", detail, raised=Overdue()))
                else:
                    outcomes.append(self._outcome(call, limit))
        return outcomes

    def _outcome(self, call: Call, limit: Callable[[float], object]) -> Outcome:
        if (partner := self.partner(call)) is None:
            # A method that only refuses, as many a default does, needs no counterpart: Python has none to
            # call.
            verdict: Any = "agree" if call.method not in self.answering else "unchecked"
            return Outcome(call, verdict, f"The port has nothing for the method {call.method}.")
        result = raised = None
        try:
            limit(self.timeout)
            result = self._answer(call, partner)
            limit(0)
        except _Unfit as problem:
            # R, too, refuses this call.
            return Outcome(call, "agree") if call.error is not None else Outcome(call, "differ", str(problem))
        except Overdue as error:
            return Outcome(
                call, "differ", f"The port gave no answer within {self.timeout:g} s.", raised=error
            )
        except (Exception, SystemExit) as error:
            raised = error
        finally:
            limit(0)
        outcome = self._judged(call, result, raised)
        if outcome.verdict == "differ" and call.state is not None and not call.seeds:
            return self._unless_another_stream(outcome, partner)
        return outcome

    def _judged(self, call: Call, result: Any, raised: BaseException | None) -> Outcome:
        if raised is None and call.error is None:
            return judge(call, result, self.rules)
        if raised is None:
            return Outcome(
                call, "differ", f"R stopped ({call.error}), but the port answered.", port_value=result
            )
        failure = f"the port raised {type(raised).__name__}: {raised}"
        if call.error is None:
            return Outcome(call, "differ", f"R answered, but {failure}", raised=raised)
        # These show a port that is broken or unwritten, and no refusal of the input.
        if isinstance(raised, NameError | ImportError | NotImplementedError):
            return Outcome(call, "differ", f"R stopped ({call.error}), and {failure}", raised=raised)
        return Outcome(call, "agree", size=1, raised=raised)

    def _unless_another_stream(self, outcome: Outcome, partner: Partner) -> Outcome:
        """Random results say nothing unless both sides drew from one stream."""
        foreign = isinstance(outcome.raised, AttributeError | TypeError) and "Rng" in str(outcome.raised)
        if generator_at(outcome.call.state) is None:
            detail = (
                "R drew random numbers with another generator than its default, which a port cannot follow."
            )
        elif foreign or not (partner.generator or self._shared_generators):
            detail = (
                "R drew random numbers. To be checked seed for seed, take rng and draw from that pycal.Rng."
            )
        else:
            return outcome
        return Outcome(outcome.call, "unchecked", detail)

    @cached_property
    def _shared_generators(self) -> list[Any]:
        return [value for value in getattr(self.port.module, "__dict__", {}).values() if is_generator(value)]

    def _answer(self, call: Call, partner: Partner) -> Any:
        positional, keywords = self._arguments(call, partner)
        if call.state is not None:
            for generator in self._shared_generators:
                seed_generator(generator, call.state)
        if call.prints:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                result = partner.function(*positional, **keywords)
            return printed.getvalue() or (result if isinstance(result, str) else "")
        result = partner.function(*positional, **keywords)
        return list(result) if isinstance(result, Iterator) else result

    def _arguments(self, call: Call, partner: Partner) -> tuple[list[Any], dict[str, Any]]:
        given: dict[str, list[Any]] = {}
        for key, (name, node) in zip(self.keys(call), call.arguments, strict=True):
            if not key[1]:
                raise _Unfit(
                    f"R was given {name or 'a further argument'}, which {partner.name} has no parameter for."
                )
            form = self.forms.get(key) or form_for(self._annotation(*key), [node])
            given.setdefault(key[1], []).append(convert(node, form, self._instance))
        further = given.pop("*", [])
        keywords = {name: values[0] if len(values) == 1 else values for name, values in given.items()}
        if name := partner.generator or "":
            required = partner.parameters[name].default is Parameter.empty
            if name == "seed" and isinstance(call.state, int):
                keywords[name] = call.state
            elif call.state is not None or required:
                keywords[name] = generator_at(0 if call.state is None else call.state)
        # The first parameter goes by position, as functools.singledispatch needs.
        positional = []
        for position, (name, parameter) in enumerate(partner.parameters.items()):
            if parameter.kind not in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
                break
            if not (further or parameter.kind == parameter.POSITIONAL_ONLY or position == 0):
                break
            if name not in keywords and (parameter.default is Parameter.empty or not further):
                break
            positional.append(keywords.pop(name, parameter.default))
        if not partner.named:
            # Nothing is known of the parameters, so R's leading arguments go by position.
            for name, (_, place) in zip((name for name, _ in call.arguments), self.keys(call), strict=True):
                if (name,) == partner.theirs.parameters[len(positional) :][:1]:
                    positional.append(keywords.pop(place))
        return positional + further, keywords

    def _instance(self, node: Node, form: Form) -> Any:
        """The port's own object: made as R's was, if that agrees with R's, or else from R's fields."""
        if _NOT_OBJECTS & set(node.classes) or self.depth > _MOST_DEPTH:
            return None
        maker = self.port.captures.makers.get(checksum_of(node))
        if maker and (partner := self.port.partner(maker.function, maker.method)):
            trial = Trial(self.port, maker.function, [maker], self.timeout, depth=self.depth + 1)
            with contextlib.suppress(Exception):
                if judge(maker, made := trial._answer(maker, partner), trial.rules).verdict == "agree":
                    return made
        annotated = (kind for kind in form.kinds if self.port.class_for([kind.__name__]) is kind)
        if (kind := self.port.class_for(node.classes) or next(annotated, None)) is None:
            return None
        fields = node.entries() if node.type == "list" and "names" in node.attributes else {}
        fields |= {name: value for name, value in node.attributes.items() if name not in ("names", "class")}
        builder = Partner(kind.__name__, kind, self.port.captures.signatures[self.calls[0].method])
        pairs = pair(fields, builder.named)
        if node.type != "list" and (left := [name for name in builder.named if name not in pairs.values()]):
            fields[""], pairs[""] = Node(node.type, node.values), left[0]
        with contextlib.suppress(Exception):
            return kind(**{
                ours: convert(fields[theirs], _field_form(builder, ours, fields[theirs]), self._instance)
                for theirs, ours in pairs.items()
            })  # fmt: skip
        return None

    def as_python(self, call: Call) -> str:
        """The call as the port got it."""
        if (partner := self.partner(call)) is None:
            return ""
        try:
            with _quietly():
                positional, keywords = self._arguments(call, partner)
        except _Unfit:
            return ""
        if (name := partner.generator) and is_generator(keywords.get(name)):
            keywords[name] = _Code(
                f"pycal.Rng({call.state or 0})" if not isinstance(call.state, np.ndarray) else "rng"
            )
        return python_call(partner.name, positional, keywords)

    def with_forms(self, changes: Forms) -> "Trial":
        return replace(self, forms={**self.forms, **changes})


def _field_form(builder: Partner, name: str, node: Node) -> Form:
    annotation = builder.annotation(name)
    return part_form(node) if annotation is Parameter.empty else form_for(annotation, [node])


class _Code:
    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text
