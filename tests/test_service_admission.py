"""Admission of calls by measured load, and of uploads by their own limits."""

import asyncio
import os
import socket
from contextlib import ExitStack
from unittest.mock import AsyncMock, Mock

import pytest
from service_clients import (
    EOF,
    PATIENCE_S,
    chunks,
    dial,
    exchange,
    get_metric,
    get_refusal,
    post,
    raw,
    wait_until,
)
from serving import running_service
from spellplan.cli import serve
from spellplan.service.admission import ACTIVE_TIMEOUT_S, Admission
from spellplan.service.calls import Connection
from spellplan.service.capacity import CapacityEstimator
from spellplan.service.limits import MAX_OPEN_CALLS_PER_JOB, Limits, Refusal
from spellplan.service.replies import Reply, StepTime
from starlette.datastructures import QueryParams
from support import K7BD3
from websockets.exceptions import InvalidStatus


def record_audio(estimator, real_time_factor, audio_s=3000):
    for _ in range(5 * audio_s):
        estimator.record_step(0.2, 0.2 * real_time_factor)


def fill_with_calls(admission, stack):
    """Admit calls until one is refused. Return their slots, and the refusal."""
    slots = []
    with pytest.raises(Refusal) as refusal:
        while True:
            slots.append(stack.enter_context(admission.admit_call()))
    assert refusal.value.status == 503
    return slots, str(refusal.value)


@pytest.mark.parametrize(("real_time_factor", "expected"), [(0.02, 70), (0.1, 14), (5, 4)])
def test_the_admitted_calls_follow_the_measured_cost(real_time_factor, expected):
    admission = Admission(Limits(), 2)
    record_audio(admission.estimator, real_time_factor)
    with ExitStack() as stack:
        slots, error = fill_with_calls(admission, stack)
    assert len(slots) == expected and f"measured capacity of {expected} live calls" in error
    assert admission.open == 0


def test_the_steps_of_a_live_call_are_measured():
    audio = {"type": "websocket.receive", "bytes": bytes(2000)}
    client = AsyncMock(query_params=QueryParams(), scope={})
    client.receive.side_effect = [*[audio] * 5, {"type": "websocket.disconnect"}]
    slow_step = Reply((), "{}", 0.0), StepTime(cpu_s=0.01, elapsed_s=2.0)
    worker = Mock(ask=AsyncMock(return_value=slow_step))
    admission = Admission(Limits(), 1)
    with admission.admit_call() as slot:
        asyncio.run(Connection(client, worker, admission, slot).serve())
    assert admission.get_call_capacity() == 8  # 14 before the call


def test_a_burst_before_any_measurement_is_limited():
    with ExitStack() as stack:
        assert len(fill_with_calls(Admission(Limits(), 2), stack)[0]) == 28


def test_the_capacity_recovers_and_tolerates_one_stall():
    estimator = CapacityEstimator(2)
    record_audio(estimator, 1)
    record_audio(estimator, 0.05)
    assert estimator.get_call_capacity() == 28
    estimator.record_step(0.2, 3600)
    assert estimator.get_call_capacity() >= 24


def test_a_saturated_event_loop_stops_admission():
    estimator = CapacityEstimator(32)
    estimator.record_event_loop_time(cpu_s=10, elapsed_s=10)
    assert estimator.get_call_capacity() == 64
    estimator.record_event_loop_time(cpu_s=5, elapsed_s=10)
    assert estimator.get_call_capacity() == 448


def test_idle_calls_count_only_toward_the_limit_on_open_calls():
    admission = Admission(Limits(), 1)
    with ExitStack() as stack:
        while True:
            slots, error = fill_with_calls(admission, stack)
            if not slots:
                break
            for slot in slots:
                slot.last_active_time -= ACTIVE_TIMEOUT_S
        assert admission.open == MAX_OPEN_CALLS_PER_JOB
    assert f"limit of {MAX_OPEN_CALLS_PER_JOB} calls" in error


def test_max_calls_replaces_the_measurement():
    admission = Admission(Limits(max_calls=100), 1)
    record_audio(admission.estimator, 1)
    with ExitStack() as stack:
        assert len(fill_with_calls(admission, stack)[0]) == 100


def test_uploads_are_limited_by_memory_and_queue_length():
    admission = Admission(Limits(max_calls=2, max_megabytes=1), 1)
    with ExitStack() as stack:
        first, second, third = (stack.enter_context(admission.admit_upload()) for _ in range(3))
        for slot in (first, second):
            admission.reserve_memory(slot, 10**6)
            admission.queue_upload(slot)
        with pytest.raises(Refusal, match="2 MB of uploads"):
            admission.reserve_memory(third, 1)
        with pytest.raises(Refusal, match="2 uploads at once"):
            admission.queue_upload(third)
    with admission.admit_upload() as slot:
        admission.reserve_memory(slot, 10**6)
        assert slot.byte_count == 10**6


def test_stalled_uploads_block_neither_calls_nor_uploads():
    head = b"POST /recognize HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nRIFF"
    options = "--jobs", 1, "--idle-seconds", 10 * PATIENCE_S
    with running_service(*options, max_calls=2) as service, ExitStack() as stack:
        for _ in range(5):
            stack.enter_context(socket.create_connection(("127.0.0.1", service.port))).sendall(head)
        wait_until(lambda: get_metric(service, "spellplan_open", kind="upload") == 5)
        calls = [stack.enter_context(dial(service)) for _ in range(2)]
        assert get_refusal(service) == (503, "the service is at its limit of 2 calls at once")
        assert post(service, K7BD3).json()["status"] == "ok"
        assert [exchange(call, EOF)[0]["status"] for call in calls] == ["no-speech"] * 2


def test_the_default_service_refuses_a_burst_and_serves_the_admitted_calls():
    with running_service("--jobs", 1, max_calls=None) as service, ExitStack() as stack:
        assert 2 <= get_metric(service, "spellplan_call_capacity") <= 14
        first = stack.enter_context(dial(service))
        with pytest.raises(InvalidStatus, match="503"):
            for _ in range(MAX_OPEN_CALLS_PER_JOB):
                stack.enter_context(dial(service))
        assert exchange(first, *chunks(raw(K7BD3, 8000), 8000), EOF)[-1]["status"] == "ok"


@pytest.mark.parametrize(
    ("quota", "expected"), [("150000 100000\n", 2), ("max 100000\n", 8), (None, 8)]
)
def test_the_default_job_count_respects_a_container_quota(monkeypatch, tmp_path, quota, expected):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    monkeypatch.setattr(serve, "CPU_QUOTA_FILE", tmp_path / "cpu.max")
    if quota:
        serve.CPU_QUOTA_FILE.write_text(quota)
    assert serve.count_usable_cores() == expected
