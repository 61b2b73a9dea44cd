"""What the tests of the service share: audio as clients send it, and a client in lock step."""

import io
import json
import time

import httpx2
import numpy as np
import pytest
import soundfile
import soxr
from prometheus_client.parser import text_string_to_metric_families
from spellplan.inputs.audio import read_audio
from support import RATE
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

EOF, RESET = '{"eof" : 1}', '{"reset" : 1}'
PATIENCE_S = 120


def raw(path, rate=RATE, pause=0.0, coding="PCM_16"):
    """With `pause` seconds of silence after it."""
    samples = soxr.resample(read_audio(path), RATE, rate)
    samples = np.concatenate((samples, np.zeros(round(pause * rate), np.float32)))
    file = io.BytesIO()
    soundfile.write(file, samples, rate, coding, format="RAW")
    return file.getvalue()


def chunks(audio, size):
    return [audio[at : at + size] for at in range(0, len(audio), size)]


def get(service, path, **more):
    return httpx2.get(service.http + path, timeout=PATIENCE_S, trust_env=False, **more)


def post(service, body, headers=None, **options):
    return httpx2.post(
        service.http + "/recognize",
        content=body.read_bytes() if hasattr(body, "read_bytes") else body,
        params=options,
        headers=headers,
        timeout=PATIENCE_S,
        trust_env=False,
    )


def dial(service, query="", **more):
    return connect(service.ws + query, proxy=None, open_timeout=PATIENCE_S, **more)


def configure(call, **config):
    call.send(json.dumps({"config": config}))


def receive(call):
    return json.loads(call.recv(PATIENCE_S))


def exchange(call, *messages):
    """Send each message and wait for its one reply."""
    replies = []
    for message in messages:
        call.send(message)
        replies.append(receive(call))
    return replies


def get_refusal(service, query="", **options):
    """Return the HTTP status and the error with which the handshake of a call is refused."""
    with pytest.raises(InvalidStatus) as failure, dial(service, query, **options):
        pass
    return failure.value.response.status_code, json.loads(failure.value.response.body)["error"]


def get_metric(service, name, headers=None, **labels):
    families = text_string_to_metric_families(get(service, "/metrics", headers=headers).text)
    samples = [sample for family in families for sample in family.samples]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def assert_interrupted(reply, candidate_text):
    assert (reply["status"], reply["reason"], reply["text"]) == ("no-match", "interrupted", "[unk]")
    assert "value" not in reply and "result" not in reply
    assert reply["candidate"]["text"] == candidate_text


def answers(replies):
    return [reply["text"] for reply in replies if reply.get("text")]
