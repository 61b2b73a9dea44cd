"""What `feed` takes: raw PCM bytes, and arrays with their channels on either axis."""

from itertools import cycle

import numpy as np
import pytest
from spellplan import Answer, InputError
from spellplan.inputs.samples import Converter
from support import K7BD3, RATE

PCM = K7BD3.read_bytes()[44:]


def convert_chunks(chunks, channel=None):
    converter = Converter(RATE, channel, 0.02)
    return np.concatenate([*map(converter.feed, chunks), converter.finish()])


def split_frames(frames, sizes):
    start = 0
    for size in cycle(sizes):
        if start >= len(frames):
            return
        yield frames[start : start + size]
        start += size


@pytest.mark.parametrize("buffer_type", [bytes, bytearray, memoryview])
@pytest.mark.parametrize("sizes", [[640], [333], [0, 1, 4097]])
def test_bytes_are_16_bit_pcm(speech, buffer_type, sizes):
    chunks = map(buffer_type, split_frames(PCM, sizes))
    np.testing.assert_array_equal(convert_chunks(chunks), speech)


def test_a_typed_memoryview_keeps_its_type(speech):
    np.testing.assert_array_equal(convert_chunks([memoryview(speech)]), speech)


def test_a_stream_and_a_call_take_bytes(recognizer):
    expected = recognizer.recognize(K7BD3).text
    stream, call = recognizer.stream(RATE), recognizer.call(RATE)
    stream.feed(bytearray(PCM))
    stream.finish()
    events = *call.feed(bytearray(PCM)), *call.finish()
    answer = next(event for event in events if isinstance(event, Answer))
    assert stream.result.text == answer.result.text == expected != ""


def test_the_bytes_of_a_file_are_refused():
    with pytest.raises(InputError, match=r"header.*recognize\(\)"):
        convert_chunks([b"", K7BD3.read_bytes()])


@pytest.mark.parametrize("is_channels_first", [False, True])
@pytest.mark.parametrize("channel_count", [1, 2, 6])
@pytest.mark.parametrize("sizes", [[9], [32], [64], [160], [160, 1, 2, 0, 6], [1, 2, 3], [2, 500]])
def test_channels_may_be_on_either_axis(sizes, channel_count, is_channels_first):
    frames = np.random.default_rng(0).uniform(-1, 1, (1001, channel_count)).astype(np.float32)
    chunks = (chunk.T if is_channels_first else chunk for chunk in split_frames(frames, sizes))
    np.testing.assert_array_equal(convert_chunks(chunks, channel_count), frames[:, -1])


def test_a_buffered_chunk_is_copied_and_is_converted_at_the_end():
    converter, chunk = Converter(RATE, 1, 0.02), np.ones((2, 32), np.float32)
    converter.feed(chunk)
    chunk[:] = 0
    np.testing.assert_array_equal(converter.finish(), np.ones(32))


def test_stereo_may_be_fed_frame_by_frame():
    frames = np.random.default_rng(0).uniform(-1, 1, (50, 2)).astype(np.float32)
    np.testing.assert_array_equal(convert_chunks(split_frames(frames, [1]), 2), frames[:, 1])


@pytest.mark.parametrize(
    ("chunks", "message"),
    [
        ([np.zeros((2, 2))] * 20, r"shape \(2, 2\) are ambiguous"),
        ([np.zeros((2, 160)), np.zeros((3, 160))], "number of channels changed"),
        ([np.zeros((160, 2)), np.zeros(160)], "number of channels changed"),
        ([np.zeros((2, 32)), np.zeros(32)], "number of channels changed"),
        ([np.zeros((100, 160))], "100 channels are past the limit"),
        ([[[1, 2], [3]]], "must be integers or floats"),
        (["call.wav"], "must be integers or floats"),
    ],
)
def test_chunks_that_would_be_misread_are_refused(chunks, message):
    with pytest.raises(InputError, match=message):
        convert_chunks(chunks)
