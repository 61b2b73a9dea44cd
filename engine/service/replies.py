"""What a worker sends back. It writes the JSON, to spare the process that all calls share."""

from typing import NamedTuple


class Final(NamedTuple):
    status: str
    json: str


class Reply(NamedTuple):
    """To one step of a call: the answers that it ended, and the JSON of the next one so far."""

    finals: tuple[Final, ...]
    partial: str
    next_look: float  # seconds into the call; until its audio gets there, nothing can change


class StepTime(NamedTuple):
    """How long a worker took over one step of a call."""

    cpu_s: float
    elapsed_s: float
