"""The examples of the service, and its OpenAPI page, each as a user would run it."""

import base64
import hmac
import json
import os
import re
import runpy
import shutil
import socket
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import soundfile
from browsers import Page, page  # noqa: F401
from service_clients import PATIENCE_S, chunks, raw
from serving import running_service
from support import AUDIO, K7BD3, ROOT
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect
from websockets.sync.server import serve

EXAMPLES = ROOT / "examples" / "service"
POSTCODE = EXAMPLES / "postcode.flac"
PUBLIC_URL, AUTH_TOKEN = "wss://bridge.example:8443/stream", "the account's auth token"
CODE = {
    "value": "M1 1AE",
    "text": "M 1 1 A E",
    "confidence": 0.99,
    "doubtful": [],
    "read_back": "<b>mike</b> one",
    "symbols": [{"symbol": symbol} for symbol in "M11AE"],
}
ACCEPTED = CODE | {"status": "ok", "reason": "complete"}
REJECTED = {
    "status": "no-match",
    "text": "[unk]",
    "reason": "complete",
    "rejection": "low-confidence",
    "candidate": CODE | {"confidence": 0.4, "doubtful": [0]},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A web server for the form, and its folder."""
    folder = tmp_path_factory.mktemp("site")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", folder
        server.shutdown()


@pytest.fixture(scope="module")
def service(site):
    with running_service("--jobs", 1, "--origin", site[0]) as running:
        yield running


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """It can reach no other machine, and its microphone plays only WAV."""
    voice = tmp_path_factory.mktemp("microphone") / "postcode.wav"
    soundfile.write(voice, *soundfile.read(POSTCODE))
    chromium = Page("chromium", says=voice)
    yield chromium
    chromium.driver.quit()


def test_the_openapi_page_works_offline(service, page):  # noqa: F811
    page.open(service.http)
    page.click(".opblock-summary-control", "recognize")
    page.click("button", "Try it out")
    page.find("input[type=file]").send_keys(str(K7BD3))
    page.click("button", "Execute")
    assert page.find(".live-responses-table", "K 7 B D 3")
    fetched = page.value("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert fetched and all(address.startswith(service.http) for address in fetched)


def open_form(page, site, service_url, **timeouts_ms):  # noqa: F811
    """Open the form with another service and timeouts, and press Speak."""
    address, directory = site
    shutil.copy(EXAMPLES / "capture.js", directory)
    form = (EXAMPLES / "form.html").read_text().replace("ws://127.0.0.1:2700/", service_url)
    defaults = dict.fromkeys(("REPLY_TIMEOUT_MS", "ANSWER_TIMEOUT_MS"), 1000 * PATIENCE_S)
    for name, timeout_ms in (defaults | timeouts_ms).items():
        form, count = re.subn(rf"const {name} = \d+", f"const {name} = {timeout_ms}", form)
        assert count == 1
    name = f"{uuid.uuid4()}.html"  # the browser may have cached an earlier one
    (directory / name).write_text(form)
    page.open(f"{address}/{name}")
    page.click("button", "Speak")


@contextmanager
def run_mock_service(reply):
    """Yield the URL of a service that sends `reply`, unless it is None, to each audio message."""

    def handle_call(call):
        with suppress(ConnectionClosed):
            for message in call:
                if reply is not None and isinstance(message, bytes):
                    call.send(json.dumps(reply))

    with serve(handle_call, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/"


def test_the_web_form(service, site, page):  # noqa: F811
    open_form(page, site, service.ws)
    assert page.find("#status", "whiskey")
    assert page.find("#postcode").get_property("value") == "W4 7YR"
    assert page.find("button", "Speak").is_enabled()


@pytest.mark.parametrize(
    ("answer", "expected_status", "expected_value"),
    [
        (ACCEPTED, "Heard: <b>mike</b> one.", "M1 1AE"),
        (
            ACCEPTED | {"doubtful": [0, 4]},
            "Not sure of character 1 (M) and character 5 (E). Please check: <b>mike</b> one.",
            "M1 1AE",
        ),
        (ACCEPTED | {"confidence": 0.6}, "Not sure of this postcode. Please check", "M1 1AE"),
        (REJECTED | {"rejection": "not-allowed"}, "That was not a postcode.", ""),
        (REJECTED | {"rejection": "unknown-speech"}, "That was not understood.", ""),
        (REJECTED | {"reason": "interrupted"}, "cut you off", ""),
    ],
)
def test_the_form_words_each_outcome(site, page, answer, expected_status, expected_value):  # noqa: F811
    with run_mock_service(answer) as url:
        open_form(page, site, url)
        assert page.find("#status", expected_status)
    assert page.find("#postcode").get_property("value") == expected_value
    assert page.value("document.getElementById('accept').hidden")


def test_the_form_uses_a_rejected_candidate_only_when_it_is_confirmed(site, page):  # noqa: F811
    with run_mock_service(REJECTED) as url:
        open_form(page, site, url)
        assert page.find("#status", "Not sure of character 1 (M). Did you say <b>mike</b> one?")
    assert page.find("#postcode").get_property("value") == ""
    page.click("#accept", "Yes, use M1 1AE")
    assert page.find("#postcode").get_property("value") == "M1 1AE"


@pytest.mark.parametrize(
    ("reply", "timeout_name", "expected_status"),
    [
        (None, "REPLY_TIMEOUT_MS", "is not responding"),
        ({"partial": "M"}, "ANSWER_TIMEOUT_MS", "took too long"),
    ],
)
def test_the_form_times_out(site, page, reply, timeout_name, expected_status):  # noqa: F811
    with run_mock_service(reply) as url:
        open_form(page, site, url, **{timeout_name: 500})
        assert page.find("#status", expected_status)
        assert page.find("button", "Speak").is_enabled()


def test_the_form_times_out_during_the_handshake(site, page):  # noqa: F811
    with socket.create_server(("127.0.0.1", 0)) as listener:
        open_form(page, site, f"ws://127.0.0.1:{listener.getsockname()[1]}/", REPLY_TIMEOUT_MS=500)
        assert page.find("#status", "is not responding")
        assert page.find("button", "Speak").is_enabled()


def twilio_messages(audio, parameters):
    """A stream as Twilio's documentation describes it."""
    yield {"event": "connected", "protocol": "Call", "version": "1.0.0"}
    form = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
    start = {"callSid": "CA1", "mediaFormat": form, "customParameters": parameters}
    yield {"event": "start", "streamSid": "MZ1", "start": start}
    for number, chunk in enumerate(chunks(audio, 160), 1):
        payload = base64.b64encode(chunk).decode()
        media = {"track": "inbound", "chunk": str(number), "payload": payload}
        yield {"event": "media", "streamSid": "MZ1", "media": media}
    yield {"event": "dtmf", "streamSid": "MZ1", "dtmf": {"track": "inbound_track", "digit": "1"}}
    yield {"event": "stop", "streamSid": "MZ1", "stop": {"callSid": "CA1"}}


@pytest.fixture(scope="module")
def bridge(service):
    """The process of the bridge, and its local URL."""
    command = [sys.executable, EXAMPLES / "twilio_bridge.py", PUBLIC_URL, "--port=0"]
    with subprocess.Popen(
        [*command, "--service", service.ws],
        env=os.environ | {"TWILIO_AUTH_TOKEN": AUTH_TOKEN},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process, f"ws://127.0.0.1:{process.stdout.readline().split()[-1]}/stream"
        finally:
            process.kill()


def connect_as_twilio(url, signed_url=PUBLIC_URL, token=AUTH_TOKEN):
    signature = base64.b64encode(hmac.digest(token.encode(), signed_url.encode(), "sha1")).decode()
    return connect(url, additional_headers={"X-Twilio-Signature": signature}, proxy=None)


@pytest.mark.parametrize("signed_url", [PUBLIC_URL, "wss://bridge.example/stream"])
def test_the_twilio_bridge(bridge, signed_url):
    process, url = bridge
    with connect_as_twilio(url, signed_url) as twilio:
        audio = raw(AUDIO / "card.wav", 8000, pause=1, coding="ULAW")
        for message in twilio_messages(audio, {"checksum": "luhn"}):
            twilio.send(json.dumps(message))
        assert list(twilio) == []  # until the bridge hangs up
    assert process.stdout.readline() == "CA1 ok 79927398713\n"


def test_the_twilio_bridge_refuses_other_signatures(bridge):
    _, url = bridge
    for open_connection in (
        partial(connect, url, proxy=None),
        partial(connect_as_twilio, url, token="another token"),
        partial(connect_as_twilio, url, "wss://bridge.example:9000/stream"),
        partial(connect_as_twilio, url, "wss://bridge.example/other"),
    ):
        with pytest.raises(InvalidStatus, match="403"), open_connection():
            pass


@pytest.mark.parametrize(
    ("address", "netlocs"),
    [
        ("wss://a.example/stream", ["a.example", "a.example:443", "a.example:80"]),
        ("wss://a.example:443/stream/", ["a.example", "a.example:443"]),
        ("wss://[2001:db8::1]:8443/stream", ["[2001:db8::1]", "[2001:db8::1]:8443"]),
    ],
)
def test_the_urls_that_twilio_may_sign(address, netlocs):
    list_signed_urls = runpy.run_path(EXAMPLES / "twilio_bridge.py")["list_signed_urls"]
    expected = {f"wss://{netloc}/stream{slash}" for netloc in netlocs for slash in ("", "/")}
    assert list_signed_urls(address) == expected


def test_a_twilio_stream_without_a_stop_event_is_interrupted(bridge):
    process, url = bridge
    *messages, _ = twilio_messages(raw(K7BD3, 8000, coding="ULAW"), {})
    with connect_as_twilio(url) as twilio:
        for message in messages:
            twilio.send(json.dumps(message))
    assert process.stdout.readline() == "CA1 no-match interrupted\n"


@pytest.mark.parametrize(
    ("rejection", "expected_prompt"),
    [
        ("low-confidence", "I heard <b>mike</b> one. Is that right?"),
        ("not-allowed", "That is not a UK postcode. Please spell it again."),
        ("unknown-speech", "Sorry. Please spell it again."),
    ],
)
def test_the_dialogue_responds_to_the_rejection(rejection, expected_prompt):
    with run_mock_service(REJECTED | {"rejection": rejection}) as url:
        command = [sys.executable, EXAMPLES / "dialogue.py", "--service", url]
        done = subprocess.run(command, input=bytes(32_000), capture_output=True, timeout=PATIENCE_S)
    assert done.stdout.decode().splitlines()[1] == expected_prompt
    assert done.returncode == 1  # an unconfirmed candidate is never returned


def test_the_dialogue_asks_again_after_a_no(service):
    said = POSTCODE, EXAMPLES / "no.flac", POSTCODE, EXAMPLES / "yes.flac"
    done = subprocess.run(
        [sys.executable, EXAMPLES / "dialogue.py", "--service", service.ws],
        input=b"".join(raw(file, pause=2) for file in said),
        capture_output=True,
        timeout=PATIENCE_S,
    )
    ask, check, again, recheck, thanks = done.stdout.decode().splitlines()
    assert (ask, again) == ("Please spell your postcode.", "Sorry. Please spell it again.")
    assert check == recheck and check.lower().startswith("i heard whiskey")
    assert thanks == "Thank you. Your postcode is W4 7YR." and done.returncode == 0
