"""What the service will take on, and how it says no."""

from dataclasses import dataclass
from http import HTTPStatus

from ..errors import InputError, SpellplanError

MAX_OPEN_CALLS_PER_JOB = 64  # including idle calls, which use only memory
MAX_UPLOADS_PER_JOB = 16
MAX_TEXT = 65_536  # characters in a text message of a call
MAX_NBEST = 20


@dataclass(frozen=True)
class Limits:
    max_calls: int | None = None  # None admits calls by measured load
    max_megabytes: float = 25  # of an upload, or of one message of a call
    max_seconds: float = 300  # of audio in an upload
    max_call_seconds: float = 3600  # by the clock, and of audio
    idle_seconds: float = 60
    idle_limit_applies_to_asterisk: bool = False  # Asterisk sends nothing between two questions
    grace_seconds: float = 25  # for calls to finish once the service is told to stop

    @property
    def max_bytes(self) -> int:
        return round(self.max_megabytes * 1e6)


class Refusal(SpellplanError):
    """A request that is turned down, with the HTTP status that says why."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(status, message)
        self.status, self.message = status, message

    def __str__(self) -> str:
        return self.message


def status_of(error: SpellplanError) -> HTTPStatus:
    if isinstance(error, Refusal):
        return error.status
    if isinstance(error, InputError):
        return HTTPStatus.UNPROCESSABLE_ENTITY
    return HTTPStatus.BAD_REQUEST
