"""WAV headers and other containers in the audio of a call."""

import io

import numpy as np
import pytest
import soundfile
import soxr
from service_clients import EOF, RESET, answers, chunks, dial, exchange
from serving import running_service
from spellplan.errors import InputError
from spellplan.service.call_audio import MAX_HEADER_BYTES, AudioFormat, AudioParser
from support import AUDIO, K7BD3, RATE

RAW_FORMAT = AudioFormat(8000, "16-bit")
SAMPLES = np.arange(1, 101, dtype="<i2")
LIST_CHUNK = b"LIST\x0d\0\0\0INFOISFT\x01\0\0\0x\0"
ID3_TAG = b"ID3\x04\0\0\0\0\x01\x02" + b"x" * 130


@pytest.fixture(scope="module")
def service():
    with running_service("--jobs", 1) as running:
        yield running


def encode_wav(samples, rate=RATE, subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format="WAV")
    return file.getvalue()


def extract_samples(*messages):
    parser = AudioParser()
    return b"".join(parser.extract_samples(message, RAW_FORMAT) for message in messages)


@pytest.mark.parametrize(("query", "size"), [("", 8000), ("?sample_rate=8000", 10**6)])
def test_a_wav_header_sets_the_sample_rate(service, query, size):
    wav = K7BD3.read_bytes()
    with dial(service, query) as call:
        replies = exchange(call, wav[:5], wav[5:30], *chunks(wav[30:], size), RESET, wav, EOF)
    assert replies[:2] == [{"partial": ""}] * 2
    assert answers(replies) == ["K 7 B D 3"] * 2


@pytest.mark.parametrize(
    ("rate", "subtype", "channel_count"), [(44100, "PCM_24", 2), (8000, "ULAW", 1)]
)
def test_a_wav_header_sets_the_encoding_and_channels(service, speech, rate, subtype, channel_count):
    frames = np.tile(soxr.resample(speech, RATE, rate)[:, None], channel_count)
    with dial(service) as call:
        replies = exchange(call, *chunks(encode_wav(frames, rate, subtype), 10_001), EOF)
    assert answers(replies) == ["K 7 B D 3"]


def test_a_compressed_file_is_refused(service):
    with dial(service) as call:
        (reply,) = exchange(call, (AUDIO / "digits.flac").read_bytes())
    assert "POST /recognize" in reply["error"]


@pytest.mark.parametrize("size", [1, 7, 10**6])
@pytest.mark.parametrize("metadata", [b"", LIST_CHUNK, ID3_TAG], ids=["none", "list", "id3"])
def test_headers_and_metadata_are_not_samples(size, metadata):
    stream = 2 * (encode_wav(SAMPLES) + metadata)
    assert extract_samples(*chunks(stream, size)) == 2 * SAMPLES.tobytes()


def test_a_padding_byte_is_not_a_sample():
    assert len(extract_samples(2 * encode_wav(SAMPLES[:99], subtype="ULAW"))) == 2 * 99


@pytest.mark.parametrize("length", [0, 50, 2**32 - 1])
def test_samples_continue_past_a_wrong_length(length):
    wav = encode_wav(SAMPLES)
    wav = wav[:40] + length.to_bytes(4, "little") + wav[44:]
    assert extract_samples(wav, wav) == 2 * SAMPLES.tobytes()


@pytest.mark.parametrize(
    ("messages", "error"),
    [
        ([encode_wav(SAMPLES), encode_wav(SAMPLES, 8000)], "cannot change to 8000 Hz"),
        ([bytes(320), encode_wav(SAMPLES)], "began as 8000 Hz"),
        ([encode_wav(SAMPLES, 4000)], "rate is 4000 Hz"),
        ([encode_wav(SAMPLES, 8000, "GSM610")], "uncompressed WAV"),
        ([b"RIFF\0\0\0\0WAVE", bytes(MAX_HEADER_BYTES)], "no samples"),
    ],
)
def test_an_unusable_wav_is_an_error(messages, error):
    with pytest.raises(InputError, match=error):
        extract_samples(*messages)
