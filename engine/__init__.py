"""Spellplan recognises spelled letters and digits, and can show the rule behind every symbol."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if not Path(__file__).with_name("signal").is_dir():
    # An editable install: signal/ and knowledge/ lie beside this folder, not in it.
    __path__.append(str(Path(__file__).parent.parent))

if TYPE_CHECKING:
    from .errors import InputError, KnowledgeError, SpellplanError, UsageError
    from .recognizer import Recognizer
    from .results import Alternative, Overruling, Reading, RefusedCode, Result, Symbol, Word
    from .runtime.answers import Answer, Call, Partial, Waits
    from .runtime.stream import Stream

__all__ = [
    "Alternative",
    "Answer",
    "Call",
    "InputError",
    "KnowledgeError",
    "Overruling",
    "Partial",
    "Reading",
    "Recognizer",
    "RefusedCode",
    "Result",
    "SpellplanError",
    "Stream",
    "Symbol",
    "UsageError",
    "Waits",
    "Word",
]


def __getattr__(name: str) -> Any:
    """Import NumPy and experta only when something that needs them is asked for."""
    if name in __all__:
        for home in (".errors", ".results", ".recognizer", ".runtime.answers", ".runtime.stream"):
            if hasattr(module := import_module(home, __name__), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
