"""A component's pins as curves: a weight, and a place that steps as each pin begins to ease in."""

import math
from collections.abc import Container
from dataclasses import dataclass
from itertools import pairwise

from .channels import PIN_PLACE, Part, Values
from .keys import Keys


@dataclass
class Pin:
    # The fields of `PIN_PLACE`.
    place: Values
    # By frame, from the first that it holds to the last.
    weights: dict[float, float]
    # How many frames it takes to ease in, and out. A pin that takes one frame steps.
    fade_in: float
    fade_out: float

    @property
    def first(self) -> float:
        return min(self.weights)

    @property
    def last(self) -> float:
        return max(self.weights)


def read_pins(keys: Keys, part: Part) -> list[Pin]:
    """A pin is a run of keys whose weight is above 0, over which the place does not change."""
    frames = keys.frames_of(part.fields["pin.weight"])
    placed = keys.frames_of(part.fields["pin.position"])
    samples = {frame: keys.sample(part, frame) for frame in {*frames, *placed}}
    places = [(frame, _place_in(samples[frame])) for frame in placed]
    new_places = [frame for (_, old), (frame, new) in pairwise(places) if new != old]
    pins: list[Pin] = []
    for before, frame in pairwise([-math.inf, *frames]):
        weight = samples[frame]["pin.weight"][0]
        was_held = bool(pins) and before in pins[-1].weights
        gap = 1 if before == -math.inf else frame - before
        if weight <= 0:
            if was_held:
                pins[-1].fade_out = gap
        elif was_held and not any(before < start <= frame for start in new_places):
            pins[-1].weights[frame] = weight
        else:
            fade_in = 1 if was_held else gap
            pins.append(Pin(_place_in(samples[frame]), {frame: weight}, fade_in, fade_out=1))
    return pins


def _place_in(values: Values) -> Values:
    return {name: values[name] for name in PIN_PLACE}


def write_pins(keys: Keys, part: Part, pins: list[Pin], unchanged: Container[int]) -> None:
    """Makes the curves hold these pins, which are in order, and no others.

    The pins whose indices are `unchanged` keep the keys that they have.
    """
    spans = _spans(pins)
    weights = set(keys.frames_of(part.fields["pin.weight"]))
    places = set(keys.frames_of(part.fields["pin.position"]))

    def has_its_keys(index: int) -> bool:
        """A pin that ran straight into a neighbour has no key to fade from, or to."""
        start, end = spans[index]
        fades_to = (at for at in (start, end) if at not in pins[index].weights)
        is_free = (at in weights and not _weight_at(keys, part, at) for at in fades_to)
        return start in places and all(is_free)

    kept = [index for index in range(len(pins)) if index in unchanged and has_its_keys(index)]
    keys.keep_only(part.fields_of({"pin"}), [spans[index] for index in kept])
    next_starts = [*(start for start, _ in spans[1:]), math.inf]
    for index, pin in enumerate(pins):
        if index not in kept:
            _write_pin(keys, part, pin, spans[index], next_starts[index])
    if not pins:
        part.write(keys.obj, {"pin.weight": (0.0,)})


def _weight_at(keys: Keys, part: Part, frame: float) -> float:
    return keys.sample(part, frame)["pin.weight"][0]


def _spans(pins: list[Pin]) -> list[tuple[float, float]]:
    """The first and last key of each pin. They share one curve, so fades stop halfway."""
    half_gaps = ((late.first - early.last) // 2 for early, late in pairwise(pins))
    rooms = pairwise([math.inf, *half_gaps, math.inf])
    return [
        (pin.first - min(pin.fade_in, before), pin.last + min(pin.fade_out, after))
        for pin, (before, after) in zip(pins, rooms, strict=False)
    ]


def _write_pin(
    keys: Keys, part: Part, pin: Pin, span: tuple[float, float], next_start: float
) -> None:
    start, end = span
    # The place is keyed at both ends, so that it still holds if all keys are made Bezier.
    for frame in sorted({start, pin.last, end} - {next_start}):
        for name, numbers in pin.place.items():
            keys.put_field(part, part.fields[name], frame, numbers, "STEP")

    field = part.fields["pin.weight"]
    for frame, weight in sorted(({start: 0.0, end: 0.0} | pin.weights).items()):
        keys.put_field(part, field, frame, [weight], "SMOOTH")
    for early, late in ((start, pin.first), (pin.last, end)):
        if early < late:
            keys.set_ease([field], early, "SMOOTH" if late - early > 1 else "STEP")
