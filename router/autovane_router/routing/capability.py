"""The part of the filter that does not change with time: may and can this model serve?"""

from autovane_router.routing.entry import Entry
from autovane_router.routing.obstacle import Obstacle
from autovane_router.routing.turn import Shape, Turn

_SHORT_REPLY = 256

_NOT_LOCAL = Obstacle("barred", "is not local")
_NO_TOOLS = Obstacle("barred", "cannot call tools")
_NO_VISION = Obstacle("barred", "cannot read images")


def output_allowance(entry: Entry, shape: Shape, unstated: int) -> int:
    asked = shape.max_output or unstated
    return min(asked, entry.model.max_output or asked)


def lack_of(entry: Entry, turn: Turn, *, private: bool, by_name: bool) -> Obstacle | None:
    """`by_name`: the client asked for this very model."""
    shape, model = turn.shape, entry.model
    if private and not entry.local:
        return _NOT_LOCAL
    if entry.not_for_auto and not by_name:
        return Obstacle("barred", entry.not_for_auto)
    if entry.no_key:
        return Obstacle("barred", f"has no usable key ({entry.no_key})")
    if shape.tools and not model.tools:
        return _NO_TOOLS
    if shape.images and not model.vision:
        return _NO_VISION
    for special in turn.specials:
        if entry.kind not in special.kinds:
            return Obstacle("barred", f"does not support {special.name}")
    if model.context:
        reply = output_allowance(entry, shape, _SHORT_REPLY)
        if (needed := shape.tokens + reply) > model.context:
            text = f"has room for {model.context} tokens, not {shape.tokens} plus {reply} to reply"
            if reply > model.context // 2:
                text += ": set its max_output"
            return Obstacle("room", text, needed=needed, window=model.context)
    return None
