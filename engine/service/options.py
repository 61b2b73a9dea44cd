"""The options that a client may give. The OpenAPI page is made from these descriptions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import UsageError, suggestion
from ..inputs.raw import TELEPHONE_RATE
from ..inputs.samples import HIGHEST_RATE, LOWEST_RATE
from .call_audio import AudioFormat
from .limits import MAX_NBEST

# Settings of Vosk that constrain nothing. Ignoring any other could leave a code unchecked.
_IGNORED_VOSK_OPTION = re.compile(r"partial_words|nlsml|spk_\w+")
_SYNONYMS = {"regex": "pattern", "regexp": "pattern", "grammar": "pattern", "entries": "list"}


class Question(BaseModel):
    """What is listened for."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    knowledge: str | None = Field(default=None, description="A name from `serve --knowledge`.")
    vocabulary: str = Field(default="all", description="all, letters, digits, e1, or as in BDP.")
    words: Literal["all", "plain"] = Field(
        default="all", description="`plain` listens only for the names of letters and digits."
    )
    pattern: str | None = Field(default=None, description="Allow only strings that match.")
    list: str | None = Field(default=None, description="A name from `serve --list`.")
    checksum: str | None = Field(
        default=None, description="Allow only codes with a valid check digit."
    )
    nbest: int = Field(
        default=0, ge=0, le=MAX_NBEST, description="Give so many of the likeliest strings."
    )
    min_confidence: float = Field(default=0, ge=0, le=1, description="Write ? below this.")
    token: str | None = Field(
        default=None, description="For a client that cannot send it in a header."
    )


class UploadOptions(Question):
    channel: int | None = Field(default=None, ge=1, description="Use only this channel: 1 is left.")
    explain: bool = Field(default=False, description="Add the reasons for each symbol.")
    trace: bool = Field(default=False, description="Add each rule that fired.")
    facts: bool = Field(default=False, description="Trace, with the working memory and agenda.")


class CallOptions(Question):
    """With Vosk's own options. Those that `Waits` also has are seconds, or None for its default."""

    sample_rate: float = Field(default=TELEPHONE_RATE, ge=LOWEST_RATE, le=HIGHEST_RATE)
    encoding: Literal["16-bit", "mu-law", "a-law"] = "16-bit"
    phrase_list: tuple[str, ...] = ()
    max_alternatives: int = Field(default=0, ge=0, le=MAX_NBEST)
    word_times: bool = True
    wait_complete: float | None = None
    wait_pause: float | None = None
    wait_incomplete: float | None = None
    wait_no_speech: float | None = None
    wait_gap: float | None = Field(default=None, gt=0)  # wall-clock seconds without audio

    @property
    def audio_format(self) -> AudioFormat:
        return AudioFormat(round(self.sample_rate), self.encoding)

    def changed(self, config: Mapping[str, Any]) -> CallOptions:
        """With a `config` laid over these options, in which null restores a default."""
        values = self.model_dump()
        for name, value in config.items():
            _check_not_blank(name, value)
            if name == "words" and str(value).lower() in ("true", "false", "1", "0"):
                name = "word_times"  # Vosk's meaning of it
            elif name == "model":
                name = "knowledge"
            if not _IGNORED_VOSK_OPTION.fullmatch(name):
                values[name] = value
        try:
            return CallOptions(**{k: v for k, v in values.items() if v is not None})
        except ValidationError as error:
            raise option_error(error.errors(), CallOptions) from None


def parse_query(parameters: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the query `parameters` by name. An empty or conflicting value is an error."""
    query: dict[str, str] = {}
    for name, value in parameters:
        _check_not_blank(name, value)
        if query.setdefault(name, value) != value:
            raise UsageError(f"{name} is given twice, with different values")
    return query


def _check_not_blank(name: str, value: Any) -> None:
    """An empty value is usually an unset variable in the client, not a request for the default."""
    if isinstance(value, str) and not value.strip() and name != "token":
        raise UsageError(f"{name} is empty; give it a value, or omit the option")


def option_error(problems: Sequence[Mapping[str, Any]], model: type[Question]) -> UsageError:
    """The first of pydantic's complaints, in one line."""
    problem = problems[0]
    name = next(str(part) for part in problem["loc"] if part != "query")
    if problem["type"] == "extra_forbidden":
        hint = suggestion(_SYNONYMS.get(name.casefold(), name), model.model_fields)
        return UsageError(f"unknown option {name}{hint}")
    return UsageError(f"{name}: {problem['msg'].removeprefix('Input ')}")
