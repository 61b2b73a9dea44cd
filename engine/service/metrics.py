"""What Prometheus is told. No label's value comes from a client."""

from prometheus_client import Counter, Gauge, Histogram

# `kind` is "call" or "upload".
OPEN = Gauge("spellplan_open", "Calls and uploads in progress.", ["kind"])
CAPACITY = Gauge("spellplan_call_capacity", "Live calls that the service admits at once.")
ANSWERS = Counter("spellplan_answers", "Final results, by their status.", ["kind", "status"])
REFUSALS = Counter("spellplan_refusals", "Requests that failed, by HTTP status.", ["code"])
AUDIO = Counter("spellplan_audio_seconds", "Audio that was recognised.", ["kind"])
REPLIES = Histogram(
    "spellplan_reply_seconds", "From an upload or a message of audio to its reply.", ["kind"]
)
RELOADS = Counter("spellplan_reloads", "Edits of the knowledge or lists.", ["outcome"])
