"""Recordings as people save them, and as they get damaged."""

import csv
import io
import os
import signal
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import soundfile
import soxr
from scipy.signal import correlate
from spellplan import InputError, Recognizer, UsageError
from spellplan.inputs.audio import read_audio
from spellplan.inputs.folders import recordings_in
from spellplan.inputs.pipe import open_pipe
from spellplan.inputs.raw import RawDecoder, decode_raw
from support import AUDIO, COMMAND, DATA, K7BD3, RATE, needs_data, process, quiet

TEXT = "K 7 B D 3"


class Unseekable(io.BytesIO):
    """Makes FFmpeg write as it does to a pipe, and as a browser does."""

    def seekable(self):
        return False


def encoded(samples, container, codec, rate=RATE, piped=False, **options):
    file = Unseekable() if piped else io.BytesIO()
    with av.open(file, "w", container, options) as output:
        stream = output.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def saved(samples, container, coding, rate=RATE):
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(samples, RATE, rate), rate, coding, format=container)
    return file.getvalue()


def wav(data, length, bits=16, width=2):
    form = struct.pack("<IHHIIHH", 16, 1, 1, RATE, RATE * width, width, bits)
    sizes = struct.pack("<I", length + 36), struct.pack("<I", length)
    return b"RIFF" + sizes[0] + b"WAVEfmt " + form + b"data" + sizes[1] + data


def streamed(data, *raw):
    """The samples that `--stream` gets from a pipe."""

    def send(descriptor):
        with open(descriptor, "wb") as pipe:
            pipe.write(data)

    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as pool, open(reading, "rb"):
        pool.submit(send, writing)
        rate, chunks = open_pipe(reading, *raw)
        return read_audio(np.concatenate(list(chunks)), rate)


def assert_same_sound(samples, speech):
    """Allowing for a lossy coder, with its delay and padding."""
    assert -0.02 < (len(samples) - len(speech)) / RATE < 0.15
    products = correlate(samples, speech) / np.linalg.norm(samples) / np.linalg.norm(speech)
    assert products.max() > 0.9


@pytest.mark.parametrize(
    ("container", "coding", "rate"),
    [
        *(
            ("WAV", coding, RATE)
            for coding in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE", "PCM_U8", "ULAW", "ALAW")
        ),
        *(
            (name, "PCM_16", RATE)
            for name in ("WAVEX", "RF64", "W64", "AIFF", "AU", "NIST", "FLAC")
        ),
        *(("WAV", "PCM_24", rate) for rate in (22050, 44100, 96000, 192000)),
        ("OGG", "VORBIS", 44100),
        ("MP3", "MPEG_LAYER_III", 44100),
    ],
)
def test_a_format_gives_the_same_text_unless_cut_short(
    recognizer, speech, tmp_path, container, coding, rate
):
    path = tmp_path / "é è.audio"
    soundfile.write(path, soxr.resample(speech, RATE, rate), rate, coding, format=container)
    assert recognizer.recognize(path).text == TEXT
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(InputError, match="cut short"):
        recognizer.recognize(path)


def test_lossy_audio_is_the_same_in_blocks_as_whole(speech, tmp_path):
    soundfile.write(tmp_path / "x.mp3", np.tile(speech, 4), RATE)
    np.testing.assert_allclose(
        read_audio(tmp_path / "x.mp3"), soundfile.read(tmp_path / "x.mp3")[0], atol=1e-5
    )


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1), (1, 1), (0, 0, 1, -0.9)])
def test_channels_are_mixed_without_cancelling(recognizer, speech, gains):
    assert recognizer.recognize(np.outer(speech, gains), RATE).text == TEXT


def test_a_channel_can_be_picked(english, speech):
    call = np.stack((speech[::-1], speech))
    assert Recognizer(english, channel=2).recognize(call, RATE).text == TEXT
    with pytest.raises(InputError, match="no channel 3"):
        Recognizer(english, channel=3).recognize(call, RATE)


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_with_no_length_in_its_header(recognizer, tmp_path, length):
    data = bytearray(K7BD3.read_bytes())
    data[4:8] = min(length + 36, 0xFFFFFFFF).to_bytes(4, "little")
    data[40:44] = length.to_bytes(4, "little")
    (tmp_path / "piped.wav").write_bytes(data)
    assert recognizer.recognize(tmp_path / "piped.wav").text == TEXT
    (tmp_path / "odd.wav").write_bytes(data + b"\0")
    done = process("run", tmp_path / "piped.wav", tmp_path / "odd.wav")
    assert (done.stderr, done.stdout.decode().count(TEXT)) == (b"", 2)
    assert process("run", "--stream", "-", input=data).stdout.decode().split() == TEXT.split()
    assert process("run", "-", input=data).stdout.decode().split() == TEXT.split()


def test_integer_and_float_arrays_agree(recognizer):
    results = {
        recognizer.recognize(*soundfile.read(K7BD3, dtype=kind))
        for kind in ("int16", "int32", "float32", "float64")
    }
    assert results == {recognizer.recognize(K7BD3)}


def test_each_bad_file_gets_one_line_and_the_rest_run(cli, tmp_path, speech):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "words.wav").write_text("not audio at all, just some words")
    (tmp_path / "note.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(99))
    soundfile.write(tmp_path / "slow.wav", speech, 4000)
    soundfile.write(tmp_path / "nan.wav", np.append(speech, np.float32("nan")), RATE, "FLOAT")
    causes = {
        "empty.wav": "empty",
        "words.wav": "not audio",
        "note.m4a": "cut short",
        "slow.wav": "4000 Hz",
    }
    causes |= {"nan.wav": "NaN", "absent.wav": "No such file"}
    result = cli("run", *causes, K7BD3, status=1)
    assert result.stdout == f"{K7BD3}\t{TEXT}\n"
    for line, (name, cause) in zip(result.stderr.splitlines(), causes.items(), strict=True):
        assert line.startswith(name)
        assert cause in line


@needs_data
def test_other_projects_files_are_read_or_refused_with_a_cause(recognizer):
    with (DATA / "formats/expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for row in rows:
        path = DATA / "formats" / row["path"]
        if row["readable"] == "yes" and int(row["rate"]) >= 8000 and "early-eof" not in path.name:
            seconds = int(row["frames"]) / int(row["rate"])
            assert recognizer.recognize(path).duration == pytest.approx(seconds, abs=0.002), path
        elif path.name.endswith("5S-64bit.wav"):  # which only FFmpeg reads
            assert len(read_audio(path)) == 10, path
        else:
            with pytest.raises(
                InputError, match=r"not audio that can be read: \w|cut short|the rate is"
            ):
                recognizer.recognize(path)


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [
        ("ipod", "aac", 44100),
        ("ipod", "alac", 44100),
        ("webm", "libopus", 48000),
        ("mp3", "libmp3lame", 44100),
        ("matroska", "flac", RATE),
    ],
)
def test_what_phones_record_is_read_unless_cut_short(speech, container, codec, rate):
    data = encoded(speech, container, codec, rate)
    assert_same_sound(read_audio(data), speech)
    with pytest.raises(InputError, match="cut short"):
        read_audio(data[: len(data) * 3 // 4])


@pytest.mark.parametrize(
    ("container", "codec", "rate", "options"),
    [
        ("webm", "libopus", 48000, {}),
        ("mp4", "aac", 44100, {"movflags": "frag_keyframe+empty_moov"}),
        ("ogg", "libopus", 48000, {}),
        ("mp3", "libmp3lame", 44100, {}),
        ("flac", "flac", RATE, {}),
        ("wav", "pcm_s16le", RATE, {"rf64": "always"}),
        ("wav", "pcm_s24le", 48000, {}),
        ("wav", "pcm_f32le", RATE, {}),
        ("wav", "pcm_u8", RATE, {}),
        ("wav", "pcm_mulaw", 8000, {}),
        ("wav", "adpcm_ima_wav", RATE, {}),
    ],
)
def test_audio_written_to_a_pipe_is_read_to_its_end(speech, container, codec, rate, options):
    data = encoded(speech, container, codec, rate, piped=True, **options)
    assert_same_sound(read_audio(data), speech)
    assert_same_sound(streamed(data), speech)


@pytest.mark.parametrize(
    ("container", "coding"),
    [("WAV", "PCM_16"), ("WAV", "GSM610"), ("FLAC", "PCM_16"), ("OGG", "VORBIS"), ("AU", "ULAW")],
)
def test_a_pipe_is_read_unless_cut_short(speech, container, coding):
    data = saved(speech, container, coding, 8000)
    assert_same_sound(streamed(data), speech)
    with pytest.raises(InputError, match=r"standard input: .*cut short"):
        streamed(data[: len(data) * 3 // 4])


def test_standard_input_is_read_as_a_file_is(speech):
    done = process("run", "-", input=encoded(speech, "ipod", "alac"))
    assert (done.stdout.decode(), done.stderr) == (TEXT + "\n", b"")
    done = process("run", "-", input=K7BD3.read_bytes()[:60000])
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"cut short" in done.stderr


def test_an_mp3_whose_bit_rate_falls_is_read_to_its_end(speech):
    parts = (encoded(speech, "mp3", "libmp3lame", rate, piped=True) for rate in (44100, RATE))
    assert len(read_audio(b"".join(parts))) == pytest.approx(2 * len(speech), abs=0.3 * RATE)


@needs_data
def test_a_variable_rate_mp3_with_no_length(recognizer):
    assert recognizer.recognize(DATA / "reports/no-length.mp3").text == "3 4 8 0"


@pytest.mark.parametrize(("container", "coding"), [("OGG", "VORBIS"), ("WAV", "PCM_16")])
def test_recordings_joined_end_to_end_are_all_read(speech, container, coding):
    one, other = (saved(speech, container, coding, rate) for rate in (RATE, 48000))
    assert_same_sound(read_audio(one + other), np.tile(speech, 2))
    assert_same_sound(streamed(one + one), np.tile(speech, 2))


@pytest.mark.parametrize("read", [read_audio, streamed])
def test_a_wav_is_read_past_a_stale_length_but_its_tags_are_not(speech, read):
    data = K7BD3.read_bytes()[44:]
    np.testing.assert_array_equal(read(wav(data, 32000)), speech)
    for tag in (b"LIST\x0d\0\0\0INFOINAM\1\0\0\0x\0", b"TAGTitle".ljust(128)):
        np.testing.assert_array_equal(read(wav(data, len(data)) + tag), speech)


@pytest.mark.parametrize("read", [read_audio, streamed])
@pytest.mark.parametrize("width", [3, 4])
def test_arecords_24_bit_samples(speech, read, width):
    data = (speech * 2**23).astype("<i4").view("u1").reshape(-1, 4)[:, :width].tobytes()
    for length in (len(data), 0x8000_0000):
        np.testing.assert_array_equal(read(wav(data, length, 24, width)), speech)


def test_a_header_is_believed_over_the_rate_option(speech):
    np.testing.assert_array_equal(streamed(K7BD3.read_bytes(), 8000, "mu-law"), speech)


@pytest.mark.parametrize(
    ("encoding", "coding", "suffix"),
    [("mu-law", "ULAW", ".ul"), ("a-law", "ALAW", ".al"), ("16-bit", "PCM_16", ".sln")],
)
def test_raw_telephone_audio(speech, tmp_path, encoding, coding, suffix):
    data, expected = saved(speech, "RAW", coding, 8000), saved(speech, "WAV", coding, 8000)
    samples, _ = soundfile.read(io.BytesIO(expected), dtype="float32")
    np.testing.assert_array_equal(decode_raw(data, encoding), samples)
    decoder = RawDecoder(encoding)
    chunks = [decoder.feed(data[at : at + 333]) for at in range(0, len(data), 333)]
    np.testing.assert_array_equal(np.concatenate(chunks)[:, 0], samples)
    np.testing.assert_array_equal(streamed(data, None, encoding), read_audio(expected))
    (tmp_path / f"call{suffix}").write_bytes(data)
    np.testing.assert_array_equal(read_audio(tmp_path / f"call{suffix}"), read_audio(expected))


@pytest.mark.parametrize(
    ("suffix", "coding", "rate"),
    [
        *((suffix, "ULAW", 8000) for suffix in (".ulw", ".mu", ".PCMU")),
        *((suffix, "ALAW", 8000) for suffix in (".alw", ".PCMA")),
        (".slin", "PCM_16", 8000),
        (".sln12", "PCM_16", 12000),
        (".sln16", "PCM_16", 16000),
        (".SLIN16", "PCM_16", 16000),
        (".sln44", "PCM_16", 44100),
        (".sln192", "PCM_16", 192000),
    ],
)
def test_a_suffix_names_the_coding_and_rate(speech, tmp_path, suffix, coding, rate):
    (path := tmp_path / f"call{suffix}").write_bytes(saved(speech, "RAW", coding, rate))
    np.testing.assert_array_equal(read_audio(path), read_audio(saved(speech, "WAV", coding, rate)))
    assert recordings_in(tmp_path) == [path]


def test_headerless_g722(speech, tmp_path):
    samples = np.tile(speech, 5)  # longer than one read
    (path := tmp_path / "call.g722").write_bytes(encoded(samples, "g722", "g722"))
    assert_same_sound(read_audio(path), samples)
    np.testing.assert_array_equal(read_audio(path), read_audio(encoded(samples, "wav", "g722")))
    assert recordings_in(tmp_path) == [path]


@pytest.mark.parametrize("suffix", [".raw", ".pcm"])
def test_a_suffix_that_states_no_coding_needs_a_header(speech, tmp_path, suffix):
    (path := tmp_path / f"call{suffix}").write_bytes(saved(speech, "RAW", "PCM_16"))
    with pytest.raises(InputError, match=r"does not state its coding or rate.*\.sln16"):
        read_audio(path)
    path.write_bytes(K7BD3.read_bytes())
    np.testing.assert_array_equal(read_audio(path), speech)


@pytest.mark.parametrize(
    ("codec", "rate"), [("libmp3lame", RATE), ("libmp3lame", 44100), ("mp2", RATE)]
)
def test_mpeg_audio_in_a_wav_is_read_unless_cut_short(speech, codec, rate):
    data = encoded(speech, "wav", codec, rate)
    assert_same_sound(read_audio(data), speech)
    assert_same_sound(read_audio(data + b"LIST\x0d\0\0\0INFOINAM\1\0\0\0x\0"), speech)
    with pytest.raises(InputError, match="cut short"):
        read_audio(data[: len(data) * 3 // 4])


def test_the_encoding_option(speech):
    arguments = "run", "--stream", "-", "--rate", RATE, "--encoding", "a-law"
    done = process(*arguments, input=saved(speech, "RAW", "ALAW"))
    assert done.stdout.decode().split() == TEXT.split()


def test_bytes_and_file_objects(recognizer, speech):
    data = K7BD3.read_bytes()
    assert recognizer.recognize(data).text == TEXT
    (within := io.BytesIO(b"prefix" + data)).seek(6)
    with K7BD3.open("rb") as file:
        for source in (bytearray(data), memoryview(data), within, Unseekable(data), file):
            np.testing.assert_array_equal(read_audio(source), speech)
        assert not file.closed
    with K7BD3.open() as text, pytest.raises(UsageError, match="'rb'"):
        read_audio(text)
    with pytest.raises(InputError, match="as an array"):
        read_audio(bytes(3200), RATE)


@pytest.mark.parametrize(
    ("name", "playlist"),
    [
        ("x.ffconcat", "ffconcat version 1.0\nfile private.mp3\n"),
        ("x.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nprivate.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_no_other_file(speech, tmp_path, monkeypatch, name, playlist):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.mp3").write_bytes(encoded(speech, "mp3", "libmp3lame"))
    (tmp_path / name).write_text(playlist)
    with av.open(name) as unguarded:
        assert next(unguarded.decode(audio=0)).samples
    for read, source in ((read_audio, name), (streamed, playlist.encode())):
        with pytest.raises(InputError, match="not audio"):
            read(source)


def test_common_formats_do_not_import_pyav(speech, monkeypatch):
    monkeypatch.setitem(sys.modules, "spellplan.inputs.ffmpeg", None)
    monkeypatch.delattr("spellplan.inputs.ffmpeg", raising=False)
    for container, coding in (("WAV", "PCM_16"), ("FLAC", "PCM_16"), ("OGG", "VORBIS")):
        assert_same_sound(read_audio(saved(speech, container, coding)), speech)


@pytest.mark.parametrize("codec", ["pcm_s16le", "adpcm_ima_wav"])
def test_ctrl_c_ends_a_stalled_stream(speech, codec):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "run", "--stream", "-"], **pipes) as running:
        running.stdin.write(encoded(np.append(speech, quiet(2)), "wav", codec, piped=True))
        running.stdin.flush()
        for _ in TEXT.split():
            running.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            running.wait(0.5)
        running.send_signal(signal.SIGINT)
        assert (running.wait(60), running.stderr.read()) == (0, b"")


def other_talker():
    return read_audio(AUDIO / "name.wav")


def side_by_side(*channels):
    length = max(map(len, channels))
    return np.stack([np.pad(x / x.std(), (0, length - len(x))) for x in channels], axis=1)


@pytest.mark.parametrize("gains", [[[1, 0], [0, 1]], [[1, 0], [0, 0.25]], [[1, 0.1], [0.1, 1]]])
def test_two_talkers_at_once_are_not_mixed(recognizer, speech, gains):
    call = side_by_side(speech, other_talker()) @ gains
    with pytest.raises(InputError, match=r"channels 1 and 2 .* --channel"):
        read_audio(call, RATE)
    stream = recognizer.stream(RATE)
    with pytest.raises(InputError, match="different talkers"):
        stream.feed(call)
    assert len(read_audio(call, RATE, channel=1)) == len(call)


def test_one_talker_at_a_time_is_mixed(speech):
    noise = np.random.default_rng(0).normal(size=len(speech))
    room = noise[:8000] * np.geomspace(1, 0.001, 8000)
    others = {
        "a distant microphone": np.convolve(speech, room),
        "a delayed line": np.append(quiet(0.05), speech),
        "steady noise": noise,
        "an answer": np.append(np.zeros_like(speech), other_talker()),
    }
    for name, other in others.items():
        assert len(read_audio(side_by_side(speech, other), RATE)) == len(other), name
