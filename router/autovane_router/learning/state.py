"""What has been learned, as it is kept on disk."""

from pathlib import Path
from typing import Final

from msgspec import DecodeError, Struct, json

from autovane_router.errors import AutovaneError
from autovane_router.learning.calibration import Calibration
from autovane_router.learning.evidence import Cell, Tally
from autovane_router.learning.signs import Sign
from autovane_router.ledger.record import Rating

VERSION: Final = 1


class State(Struct, kw_only=True):
    version: int = VERSION
    calibrated_on: str = ""  # a local day
    calibration: Calibration = Calibration()
    cells: list[tuple[Cell, Tally]] = []
    ratings: dict[str, Rating] = {}  # the latest, by turn id, so that a change of mind counts once
    signs: dict[Sign, int] = {}
    explored: int = 0


class _Versioned(Struct):
    version: int


class DamagedStateError(AutovaneError):
    """The file does not hold learned state."""


def load_state(path: Path) -> State:
    """Blocking. Raises AutovaneError for a file that must not be overwritten."""
    try:
        content = path.read_bytes()
        if json.decode(content, type=_Versioned).version <= VERSION:
            return json.decode(content, type=State)
    except FileNotFoundError:
        return State()
    except OSError as error:
        raise AutovaneError(f"Learning is off: {path} cannot be read ({error.strerror}).") from None
    except (DecodeError, UnicodeError, RecursionError):
        raise DamagedStateError from None
    raise AutovaneError(
        f"Learning is off: {path} was written by a newer Autovane, and is left as it is. "
        "Update Autovane, or move that file away."
    )
