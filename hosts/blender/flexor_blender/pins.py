"""A component's pins as curves: a weight, and a place that steps as each pin begins to ease in."""

import math
from dataclasses import dataclass
from itertools import pairwise

from .channels import PIN_PLACE, Part, Values
from .keys import Keys


@dataclass
class Pin:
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

    def end_at(self, frame: float) -> None:
        kept = {at: weight for at, weight in self.weights.items() if at < frame}
        self.weights = kept | {frame: self.weights[max(kept, default=self.first)]}
        self.fade_out = 1


def read_pins(keys: Keys, part: Part) -> list[Pin]:
    frames = keys.frames_of(part.fields["pin.weight"])
    samples = {frame: keys.sample(part, frame) for frame in frames}
    placed = keys.frames_of(part.fields["pin.position"])
    places = [(frame, _place_in(keys.sample(part, frame))) for frame in placed]
    starts = [frame for (_, old), (frame, new) in pairwise(places) if new != old]
    pins: list[Pin] = []
    for before, frame in pairwise([-math.inf, *frames]):
        weight = samples[frame]["pin.weight"][0]
        was_held = bool(pins) and before in pins[-1].weights
        gap = 1 if before == -math.inf else frame - before
        if weight <= 0:
            if was_held:
                pins[-1].fade_out = gap
        elif was_held and not any(frame - gap < start <= frame for start in starts):
            pins[-1].weights[frame] = weight
        else:
            place = _place_in(samples[frame])
            pins.append(Pin(place, {frame: weight}, 1 if was_held else gap, 1))
    return pins


def _place_in(values: Values) -> Values:
    return {name: values[name] for name in PIN_PLACE}


def write_pins(keys: Keys, part: Part, pins: list[Pin]) -> None:
    """Replaces the pin curves. Fades are shortened so that two pins never overlap."""
    weight = part.fields["pin.weight"]
    keys.clear(field for field in part.fields.values() if field.role == "pin")
    if not pins:
        part.write(keys.obj, {"pin.weight": weight.default})
        return
    pins = sorted(pins, key=lambda pin: pin.first)
    gaps = [math.inf, *(late.first - early.last for early, late in pairwise(pins)), math.inf]
    for pin, (before, after) in zip(pins, pairwise(gaps), strict=True):
        fade_in, fade_out = fade_within(pin.fade_in, before), fade_within(pin.fade_out, after)
        # The place is keyed at both ends, so that it still holds if all keys are made Bezier.
        for frame in sorted({pin.first - fade_in, pin.last, pin.last + fade_out}):
            for name, numbers in pin.place.items():
                keys.put_field(part, part.fields[name], frame, numbers, "STEP")
        if fade_in:
            keys.put_field(part, weight, pin.first - fade_in, [0], _ease_over(fade_in))
        for frame, held in sorted(pin.weights.items()):
            ease = _ease_over(fade_out) if frame == pin.last else "SMOOTH"
            keys.put_field(part, weight, frame, [held], ease)
        if fade_out:
            keys.put_field(part, weight, pin.last + fade_out, [0], "SMOOTH")


def fade_within(fade: float, gap: float) -> float:
    """A fade that goes no more than halfway across a gap, in whole frames."""
    return fade if gap == math.inf else min(fade, gap // 2)


def _ease_over(fade: float) -> str:
    return "SMOOTH" if fade > 1 else "STEP"
