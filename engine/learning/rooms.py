"""Put clean speech in other rooms and on other lines."""

import io
from collections.abc import Sequence

import numpy as np
import soundfile
import soxr
from scipy import fft

from ..signal.landmarks import held
from ..signal.spectrum import RATE

Random = np.random.Generator


def _power(samples: np.ndarray) -> float:
    return float(np.mean(samples**2)) + 1e-12


def excerpt(samples: np.ndarray, length: int, random: Random) -> np.ndarray:
    """A random stretch, looped if need be, at unit power."""
    start = random.integers(len(samples))
    piece = samples.take(np.arange(start, start + length), mode="wrap")
    piece -= piece.mean()
    return piece / max(_power(piece), 0.1 * float(samples[::16].var())) ** 0.5


def coloured_noise(length: int, random: Random) -> np.ndarray:
    """Somewhere between white and brown, at unit power."""
    size = fft.next_fast_len(length, True)
    hz = fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    slope = np.maximum(hz, 50) ** np.float32(-random.uniform(0, 0.9))
    noise = fft.irfft(fft.rfft(random.standard_normal(size, np.float32)) * slope, size)[:length]
    return noise / _power(noise) ** 0.5


def breath(length: int, random: Random) -> np.ndarray:
    """A puff of air through a random vocal tract, at about unit power."""
    hz = fft.rfftfreq(256, 1 / RATE)
    formants = np.arange(700, 5000, 1000) + random.normal(0, 200, 5)
    gain = (random.uniform(0.2, 1, 5) / np.hypot(hz[:, None] - formants, 150)).sum(axis=1)
    response = np.roll(fft.irfft(gain * np.minimum(hz / 700, 1) ** 2), 128).astype(np.float32)
    puff = _filtered(coloured_noise(length + 256, random), response)[256:]
    shape = np.sin(np.pi * np.linspace(0, 0.999, length) ** random.uniform(0.3, 1))
    return (puff / _power(puff) ** 0.5 * shape).astype(np.float32)


def nuisance(length: int, random: Random) -> np.ndarray:
    """Beeps, clicks, breaths or hum: things that must give no symbol. Its peak is about 1."""
    time, sound = np.arange(length) / RATE, np.zeros(length)
    kind = random.integers(4)
    if kind == 0:
        mains, fall = random.choice((50, 60, 100, 120)), random.uniform(0.5, 2)
        sound = sum(
            (np.sin(2 * np.pi * mains * n * time + n) / n**fall for n in range(1, 12)), sound
        )
    for _ in range(random.integers(1, 2 + length // 8000) * (kind > 0)):
        since, lasting = time - random.uniform(0, time[-1]), random.uniform(0.06, 0.6)
        inside = np.flatnonzero((since >= 0) & (since < lasting))
        since, hiss = since[inside], coloured_noise(len(inside) + 16, random)[: len(inside)]
        if kind == 1:
            tones = np.exp(random.uniform(np.log(200), np.log(3000), random.integers(1, 3)))
            wave = np.sin(2 * np.pi * np.outer(tones, since)).mean(axis=0)
            sound[inside] += np.tanh(wave * random.choice((1, 1, 8)))
        elif kind == 2:
            sound[inside] += hiss * np.exp(-since * 60 / lasting)
        else:
            sound[inside] += hiss * np.sin(np.pi * since / lasting)
    return (sound / (np.abs(sound).max() + 1e-9)).astype(np.float32)


def _echo(random: Random) -> np.ndarray:
    """A room's impulse response: the direct sound, some reflections, and a decaying tail."""
    seconds = random.uniform(0.15, 0.8)
    time = np.arange(int(seconds * RATE)) / RATE
    tail = random.standard_normal(len(time)) * (time > random.uniform(0.001, 0.012))
    tail[random.integers(30, 600, 5)] *= random.uniform(1, 8)
    tail *= 10 ** (-3 * time / seconds)
    tail *= 10 ** (-random.uniform(-5, 12) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return (tail / np.linalg.norm(tail)).astype(np.float32)


def _filtered(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    size = fft.next_fast_len(len(samples) + len(response), True)
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)[: len(samples)]


def _microphone(samples: np.ndarray, low_hz: float, high_hz: float, random: Random) -> np.ndarray:
    hz = fft.rfftfreq(512, 1 / RATE) + 1
    knots = random.normal(0, random.uniform(0, 4), 9) + np.linspace(-1, 1, 9) * random.normal(1, 6)
    gain = 10 ** (np.interp(np.log(hz + 300), np.linspace(5.8, 9, 9), knots) / 20)
    gain /= np.sqrt(1 + (low_hz / hz) ** random.choice((4, 8, 16)))
    gain /= np.sqrt(1 + (hz / high_hz) ** random.choice((16, 40)))
    response = np.roll(fft.irfft(gain), 256) * np.hanning(512)
    return _filtered(np.pad(samples, (0, 256)), response.astype(np.float32))[256:]


def muffled(samples: np.ndarray, random: Random) -> np.ndarray:
    """As heard through a wall or a desk: a rumble, and thumps for clicks."""
    return _microphone(
        samples, 30, float(np.exp(random.uniform(np.log(250), np.log(1500)))), random
    )


def _compressed(samples: np.ndarray, random: Random) -> np.ndarray:
    """With the quiet parts brought up, as automatic gain control and studios do."""
    size = RATE // 100
    peaks = np.abs(np.resize(samples, (len(samples) // size + 1, size))).max(axis=1)
    level = held(peaks, int(random.integers(3, 12))).clip(random.uniform(0.01, 0.1) * peaks.max())
    gain = (level + 1e-9) ** -random.uniform(0.2, 0.6)
    return samples * np.interp(np.arange(len(samples)) / size, range(len(gain)), gain)


def _telephone(samples: np.ndarray, codec: str) -> np.ndarray:
    stream = io.BytesIO()
    narrow = soxr.resample(0.5 * samples, RATE, 8000)
    soundfile.write(stream, narrow, 8000, codec, format="WAV")
    stream.seek(0)
    heard = soundfile.read(stream, len(narrow), dtype="float32")[0]
    return soxr.resample(np.pad(heard, (0, 2)), 8000, RATE)[: len(samples)]


def in_a_room(
    speech: np.ndarray, talk: Sequence[np.ndarray], noises: Sequence[np.ndarray], random: Random
) -> np.ndarray:
    """The speech with random echo, distant `talk`, noise, microphone and line."""
    length = len(speech)
    loud = np.abs(speech) > 0.03 * np.abs(speech).max()
    speech = speech / _power(speech[loud]) ** 0.5 if loud.any() else speech

    def under(least_db: float, most_db: float) -> np.float32:
        return np.float32(10 ** (-random.uniform(least_db, most_db) / 20))

    echoing = random.random() < 0.35
    if talk and random.random() < (0.6 if echoing else 0.3):
        voices = random.integers(1, 7)
        chosen = (talk[n] for n in random.integers(len(talk), size=voices))
        babble = sum((excerpt(voice, length, random) for voice in chosen), 0 * speech)
        if random.random() < 0.5:  # those who are further off echo more
            babble = _filtered(babble, _echo(random))
        speech = speech + babble * under(8 if voices > 3 else 11, 26) / voices**0.5 * (
            0.5 if voices < 3 else 1
        )
    if echoing:
        speech = _filtered(speech, _echo(random))
    if random.random() < 0.4:
        speech = speech + coloured_noise(length, random) * under(12, 40)
    if noises and random.random() < 0.3:
        noise = noises[int(random.integers(len(noises)))]
        speech = speech + excerpt(noise, length, random) * under(12, 38)
    if random.random() < 0.2:
        speech = speech + nuisance(length, random) * under(-8, 25)

    line = random.random()
    band = (random.uniform(200, 350), 3400.0) if line < 0.2 else (random.uniform(20, 200), 9000.0)
    if line > 0.95:
        band = band[0], random.uniform(4000, 7500)
    speech = _microphone(speech.astype(np.float32), *band, random)
    if random.random() < 0.15:
        speech = _compressed(speech, random)
    speech = speech / (np.abs(speech).max() + 1e-9)
    if random.random() < 0.06:
        speech = (speech * random.uniform(1.2, 4)).clip(-1, 1)
    if line < 0.31:
        speech = _telephone(speech, random.choice(("PCM_16", "PCM_16", "ULAW", "GSM610")))
    return speech.astype(np.float32)


def no_speech(noises: Sequence[np.ndarray], random: Random) -> np.ndarray:
    """The few recordings of noise are mixed, reversed and played at any speed."""
    length = int(random.uniform(1, 3.5) * RATE)
    sound = np.zeros(length, np.float32)
    for _ in range(random.integers(1, 3)):
        if noises and random.random() < 0.7:
            noise = noises[int(random.integers(len(noises)))]
            noise = excerpt(noise[:: random.choice((1, 1, -1))], 3 * length, random)
            layer = soxr.resample(noise, RATE * np.exp(random.uniform(-0.8, 0.7)), RATE, "MQ")
            start = int(np.abs(layer).argmax() - random.uniform(0.1, 0.9) * length)
            layer = layer[max(0, min(start, len(layer) - length)) :][:length]
        else:
            layer = nuisance(length, random)
        if random.random() < 0.25:
            layer = muffled(layer, random)
        swell = random.normal(0, random.uniform(0, 0.5), 2 + length // 2000)
        swell = np.interp(np.linspace(0, len(swell) - 1, length), range(len(swell)), swell)
        sound += layer * np.exp(swell) * random.uniform(0.3, 1) / (layer.std() + 1e-9)
    return sound
