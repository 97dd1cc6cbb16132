"""Values as ``rparity compare`` receives them from each side, and the verdict on a match."""

import pickle

from rparity.objects import from_r, r_unfolder, unfold
from rparity.values import wire


def in_r(r, code, **inputs):
    packed = f"value <- {{{code}}}\nserialize(({r_unfolder()})(value), NULL, xdr = FALSE, version = 2)"
    answer = r.evaluate(packed, inputs)
    assert answer.error is None, answer.error
    return from_r(wire.load(answer.value))


def in_port(value):
    return pickle.loads(pickle.dumps(unfold(value)))


def verdict(parts):
    if any(part.wrong or (part.status == "compared" and not part.agrees) for part in parts):
        return "differ"
    unchecked = any(part.status in ("unpartnered", "incomparable") for part in parts)
    return "incomplete" if unchecked or not any(part.size for part in parts) else "agree"


def account(parts):
    return "\n".join(f"{part.name} {part.status} {part.detail} {part.reason}" for part in parts)
