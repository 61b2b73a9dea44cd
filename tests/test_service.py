"""`spellplan serve`: uploads, access, limits, edits and stopping, on real processes."""

import asyncio
import io
import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import load
import psutil
import pytest
import soundfile
from service_clients import (
    EOF,
    PATIENCE_S,
    answers,
    assert_interrupted,
    chunks,
    dial,
    exchange,
    get,
    get_metric,
    get_refusal,
    post,
    raw,
    receive,
    wait_until,
)
from serving import logged, running_service
from support import AUDIO, K7BD3, RATE, ROOT, process, quiet
from websockets.exceptions import ConnectionClosed

NAMES = ROOT / "examples" / "names.txt"
SHOP = "https://shop.example"
TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
AT_16K = "?sample_rate=16000"


@pytest.fixture(scope="module")
def service():
    options = "--knowledge", "english", "--knowledge", "old=paper", "--list", NAMES
    with running_service("--jobs", 2, "--origin", SHOP + "/basket", *options) as running:
        yield running


@pytest.fixture(scope="module")
def strict():
    sizes = "--max-megabytes", 0.2, "--max-seconds", 5, "--max-call-seconds", 60
    options = "--jobs", 1, "--idle-seconds", 3, *sizes
    with running_service(*options, token=TOKEN, max_calls=2) as running:
        yield running


def refused(response, status):
    assert response.status_code == status, response.text
    assert response.json()["status"] == "error"
    return response.json()["error"]


def workers(service):
    return psutil.Process(service.process.pid).children()


@pytest.mark.parametrize(
    ("file", "query", "arguments"),
    [
        ("k7bd3.wav", {}, []),
        ("k7bd3.wav", {"nbest": 2, "facts": True}, ["--nbest", 2, "--facts"]),
        ("name.wav", {"list": "names"}, ["--list", NAMES]),
        ("card.wav", {"checksum": "luhn", "words": "plain"}, ["--checksum=luhn", "--words=plain"]),
        ("digits.flac", {"vocabulary": "digits"}, ["--vocabulary", "digits"]),
        ("postcode.wav", {"pattern": "uk-postcode"}, ["--pattern", "uk-postcode"]),
        ("e3gpcb.wav", {"knowledge": "old", "trace": True}, ["--knowledge", "paper", "--trace"]),
    ],
)
def test_an_upload_gets_what_run_prints(service, cli, file, query, arguments):
    printed = json.loads(cli("run", "--json", AUDIO / file, *arguments).stdout)
    assert printed["status"] == "ok"
    assert post(service, AUDIO / file, **query).json() == printed | {"path": "-"}


def test_the_reasons_are_those_of_explain(service, cli):
    reasons = post(service, K7BD3, explain=True).json()["reasons"]
    assert len(reasons) == 5
    assert reasons[2] == json.loads(cli("explain", K7BD3, "--at", 3, "--json").stdout)


def test_uploads_at_once_get_their_own_results(service):
    files = [K7BD3, AUDIO / "name.wav", AUDIO / "digits.flac"]
    alone = [post(service, file).json() for file in files]
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(lambda file: post(service, file).json(), 2 * files)) == 2 * alone


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patern": "A"}, "unknown option patern; did you mean pattern?"),
        ({"regex": "A"}, "unknown option regex; did you mean pattern?"),
        ({"checksum": ""}, "checksum is empty"),
        ({"pattern": " "}, "pattern is empty"),
        ({"list": ""}, "list is empty"),
        ({"checksum": ["luhn", "isbn"]}, "checksum is given twice"),
        ({"nbest": 500}, "nbest: should be less than or equal to 20"),
        ({"min_confidence": "nan"}, "min_confidence: "),
        ({"pattern": "(A"}, "pattern"),
        ({"list": str(NAMES)}, "choose from names"),
        ({"knowledge": str(ROOT / "knowledge" / "paper")}, "choose from english, old"),
        ({"knowledge": "paper"}, "choose from english, old"),
    ],
)
def test_a_wrong_option_is_named_and_no_path_is_followed(service, options, message):
    assert message in refused(post(service, K7BD3, **options), 400)


def test_a_body_that_is_not_audio(service):
    assert "empty" in refused(post(service, b""), 422)
    assert "not audio" in refused(post(service, b"hello " * 100), 422)
    assert "cut short" in refused(post(service, K7BD3.read_bytes()[:20_000]), 422)
    refused(post(service, f"ffconcat version 1.0\nfile '{K7BD3}'\n".encode()), 422)
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    assert "--data-binary" in refused(post(service, K7BD3, form), 400)


def test_metrics_count_and_the_log_keeps_no_code(service):
    before = get_metric(service, "spellplan_answers_total", kind="upload", status="ok")
    post(service, AUDIO / "card.wav", pattern="79927398713")
    post(service, AUDIO / "card.wav", pattern="(79927398713")
    assert get_metric(service, "spellplan_answers_total", kind="upload", status="ok") == before + 1
    assert get_metric(service, "spellplan_refusals_total", code="400") >= 1
    assert get_metric(service, "spellplan_open") == 0
    assert len(service.log.read_text().splitlines()) == 1  # where it listens


def test_only_the_named_origins_are_served(service):
    assert post(service, K7BD3, {"Origin": SHOP}).headers["access-control-allow-origin"] == SHOP
    assert post(service, K7BD3, {"Origin": service.http}).status_code == 200
    for origin in (SHOP + ".org", "null", "http://localhost:1"):
        assert "--origin" in refused(post(service, K7BD3, {"Origin": origin}), 403)
        assert get_refusal(service, origin=origin)[0] == 403
    another_name = {"Host": "other.example", "Origin": "http://other.example"}
    assert "no token" in refused(post(service, K7BD3, another_name), 403)


def test_the_token(strict):
    for headers in (None, {"Authorization": "Bearer wrong"}):
        refused(post(strict, K7BD3, headers), 401)
    refused(post(strict, K7BD3, token="é"), 401)
    refused(get(strict, "/metrics"), 401)
    assert get_refusal(strict)[0] == 401
    assert get(strict, "/health").json()["status"] == "ok"
    assert post(strict, K7BD3, BEARER | {"Host": "speech.example"}).json()["text"] == "K 7 B D 3"
    with dial(strict, f"?token={TOKEN}") as call:
        assert exchange(call, EOF)[0]["status"] == "no-speech"
    assert TOKEN not in strict.log.read_text()


def test_what_stops_it_from_starting(service, cli, mine, monkeypatch):
    monkeypatch.delenv("SPELLPLAN_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listens"))
    assert "SPELLPLAN_TOKEN" in cli("serve", "--host", "0.0.0.0", status=2).stderr
    assert "not an origin" in cli("serve", "--origin", "shop.example", status=2).stderr
    assert "two are called" in cli("serve", "--list", NAMES, "--list", NAMES, status=2).stderr
    taken = process("serve", "--port", service.port, text=True)
    assert taken.returncode == 1 and taken.stderr.startswith("cannot listen on 127.0.0.1 port")
    (mine / "extra.kb").write_text("\nthis is no statement\n")
    broken = process("serve", "--port", 0, "--jobs", 1, "--knowledge", mine, text=True)
    assert broken.returncode == 2 and broken.stderr.startswith(f"{mine / 'extra.kb'}:2")
    assert "Traceback" not in broken.stderr


def test_the_limits_on_size_and_length(strict):
    assert "0.2 MB" in refused(post(strict, bytes(200_001), BEARER), 413)
    assert "0.2 MB" in refused(post(strict, iter([bytes(150_000)] * 2), BEARER), 413)
    small_but_long = io.BytesIO()
    soundfile.write(small_but_long, quiet(60), RATE, format="FLAC")
    assert "5 seconds" in refused(post(strict, small_but_long.getvalue(), BEARER), 413)
    with dial(strict, additional_headers=BEARER) as call, pytest.raises(ConnectionClosed):
        exchange(call, bytes(200_001))
    assert call.close_code == 1009
    with dial(strict, "?encoding=mu-law&wait_no_speech=inf", additional_headers=BEARER) as call:
        replies = exchange(call, *[b"\xff" * 8000 * 21] * 3)
    assert "60 seconds" in replies[-1]["error"]


def test_an_answer_cut_off_by_the_call_limit_is_interrupted(strict):
    query = "?encoding=mu-law&wait_no_speech=inf"
    speech = raw(K7BD3, 8000, coding="ULAW")
    with dial(strict, query, additional_headers=BEARER) as call:
        silence = b"\xff" * (8000 * 60 - len(speech))
        *_, last = exchange(call, *chunks(silence, 160_000), speech, b"\xff")
        assert (last["status"], last["reason"]) == ("no-match", "interrupted")
        assert "60 seconds" in receive(call)["error"]


def test_stalled_clients_time_out_and_their_answers_are_interrupted(strict):
    wait_until(lambda: not get_metric(strict, "spellplan_open", BEARER))
    address = "127.0.0.1", strict.port
    head = f"POST /recognize?token={TOKEN} HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\nRIFF"
    with (
        socket.create_connection(address, PATIENCE_S) as silent,
        socket.create_connection(address, PATIENCE_S) as slow,
        dial(strict, AT_16K, additional_headers=BEARER, subprotocols=["ws"]) as call,
    ):
        exchange(call, raw(K7BD3))
        slow.sendall(head.encode())
        assert_interrupted(receive(call), "K 7 B D 3")
        assert receive(call)["error"] == "no message came within the limit of 3 seconds"
        assert slow.recv(100).startswith(b"HTTP/1.1 408")
        assert silent.recv(100) == b""
    assert post(strict, K7BD3, BEARER).status_code == 200


def test_a_column_is_named_for_each_list(tmp_path):
    customers = tmp_path / "customers.csv"
    customers.write_text("Customer No,Last Name\nK7BD3,Muller\nZZ999,Smith\n")
    lists = "--list", customers, "--list", f"numbers={customers}"
    columns = "--column", "last name", "--column", "numbers=Customer No"
    with running_service("--jobs", 1, *lists, *columns) as service:
        assert post(service, AUDIO / "name.wav", list="customers").json()["value"] == "Muller"
        assert post(service, K7BD3, list="numbers").json()["value"] == "K7BD3"
    missing = process("serve", "--port", 0, "--jobs", 1, *lists, "--column", "Town", text=True)
    assert missing.returncode and "town" in missing.stderr.lower()
    assert "Traceback" not in missing.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--column", "Name"], "--column needs --list"),
        (["--list", NAMES, "--column", "towns=Name"], "no list is named towns; choose from names"),
        (["--list", NAMES, "--column", "A", "--column", "B"], "given twice for every list"),
    ],
)
def test_a_column_must_belong_to_one_list(cli, arguments, message):
    assert message in cli("serve", "--port", 0, *arguments, status=2).stderr


def test_a_worker_that_dies_is_replaced(strict):
    with dial(strict, additional_headers=BEARER) as call:
        for worker in workers(strict):
            worker.kill()
        assert "a worker process ended" in exchange(call, bytes(320))[0]["error"]
    wait_until(lambda: not workers(strict))
    assert post(strict, K7BD3, BEARER).json()["text"] == "K 7 B D 3"
    with dial(strict, AT_16K, additional_headers=BEARER) as call:
        assert answers(exchange(call, raw(K7BD3), EOF)) == ["K 7 B D 3"]


def test_an_edit_is_picked_up_and_a_broken_one_refused(mine, tmp_path):
    names = tmp_path / "names.txt"
    names.write_text("Muller\n")
    name = AUDIO / "name.wav"
    first, *rest = chunks(raw(name), 32_000)
    with running_service("--jobs", 1, "--knowledge", mine, "--list", names) as service:
        with dial(service, AT_16K + "&list=names") as call:
            exchange(call, first)
            names.write_text("Müller\n", "utf-8")
            (mine / "extra.kb").write_text("vocabulary mine := M U L E R\n")
            wait_until(lambda: get(service, "/health").json()["version"] > 1)
            assert answers(exchange(call, *rest, EOF)) == ["Muller"]  # as when it began
        assert post(service, name, vocabulary="mine", list="names").json()["text"] == "Müller"
        (mine / "extra.kb").write_text("vocabulary mine =\n")
        logged(service.process, service.log, r"(?s)refused, and version \d goes on.*extra.kb:1")
        assert get(service, "/health").json()["edit_refused"]
        assert post(service, name, vocabulary="mine", list="names").json()["text"] == "Müller"
        wait_until(lambda: len(workers(service)) == 2)  # those of the other versions have ended


def test_sigterm_lets_calls_finish_and_a_second_interrupts_them():
    first, *rest = chunks(raw(K7BD3), 32_000)
    with (
        running_service("--jobs", 1, "--grace-seconds", PATIENCE_S) as service,
        dial(service, AT_16K) as prompt,
        dial(service, AT_16K) as slow,
    ):
        exchange(prompt, first)
        exchange(slow, first, *rest)
        children = workers(service)
        for each in (service.process, *children):  # as systemd does it
            each.send_signal(signal.SIGTERM)
        wait_until(lambda: get(service, "/health").status_code == 503)
        assert get_refusal(service) == (503, "the service is stopping")
        assert answers(exchange(prompt, *rest, EOF)) == ["K 7 B D 3"]
        service.process.send_signal(signal.SIGTERM)
        assert_interrupted(receive(slow), "K 7 B D 3")
        assert receive(slow)["error"] == "the service is stopping"
        assert service.process.wait(PATIENCE_S) == 0
        assert not any(child.is_running() for child in children)
        assert len(service.log.read_text().splitlines()) == 2


def test_calls_among_bad_clients_get_the_text_that_they_get_alone(service):
    audios = [raw(file, load.LINE_RATE, 2) for file in (K7BD3, AUDIO / "digits.flac")]

    async def talk():
        return [load.texts(await load.call(service, audio, 0.02, False)) for audio in audios]

    async def talk_in_a_crowd():
        calls = [load.call(service, audio, 0.1, False) for audio in 2 * audios]
        bad = [act(service, audios[0]) for act in (load.drop, load.rubbish, load.hurry)]
        return list(map(load.texts, (await asyncio.gather(*calls, *bad))[: len(calls)]))

    alone = asyncio.run(talk())
    assert all(alone) and alone[0] != alone[1]
    assert asyncio.run(talk_in_a_crowd()) == 2 * alone
    wait_until(lambda: not get_metric(service, "spellplan_open"))


def test_the_benchmark_times_a_symbol_from_when_it_last_changed():
    words = [{"word": "B", "end": 1.0}, {"word": "7", "end": 2.0}]
    messages = [
        (1.25, {"partial": "D"}),
        (1.5, {"partial": "B"}),
        (2.25, {"partial": "B 7"}),
        (4.0, {"text": "B 7", "result": words}),
    ]
    assert list(load.delays(messages)) == [0.5, 0.25]
