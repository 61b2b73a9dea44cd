"""The trained encoder in NumPy. `training/network.py` computes the same function in PyTorch."""

import json
import zlib
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from .features import compute_positions
from .inventory import PhoneInventory

ARCHITECTURE = "whisper-encoder-paired-frames-1"
METADATA_KEY = "spellplan"
HEAD_WIDTH = 64
GELU_SLOPE = 1.702  # x * sigmoid(1.702 x) approximates the GELU that Whisper was trained with
NORM_EPSILON = 1e-5


class ModelError(ValueError):
    """A model file that is damaged, or that this version cannot run."""


def compute_checksum(tensors: Mapping[str, np.ndarray], phones: str) -> int:
    """Return the CRC-32 of `phones` and of the names, shapes and values of `tensors`."""
    checksum = zlib.crc32(phones.encode())
    for name in sorted(tensors):
        checksum = zlib.crc32(f"{name}{tensors[name].shape}".encode(), checksum)
        checksum = zlib.crc32(tensors[name].data, checksum)
    return checksum


def serialise_model(
    tensors: Mapping[str, np.ndarray], inventory: PhoneInventory, origin: str
) -> bytes:
    """Return the model file for `tensors`. `origin` names the pretrained model."""
    description = {
        "architecture": ARCHITECTURE,
        "origin": origin,
        "state_counts": inventory.state_counts,
        "checksum": compute_checksum(tensors, json.dumps(inventory.state_counts)),
    }
    # One key, since safetensors writes several in an order that changes from run to run.
    return safetensors.numpy.save(dict(tensors), {METADATA_KEY: json.dumps(description)})


def apply_gelu(values: np.ndarray) -> np.ndarray:
    """Overwrite `values` with their GELU, and return them."""
    gate = np.multiply(values, np.float32(-GELU_SLOPE))
    np.exp(np.minimum(gate, np.float32(80), out=gate), out=gate)
    gate += np.float32(1)
    values /= gate
    return values


def apply_softmax(logits: np.ndarray) -> np.ndarray:
    """Overwrite `logits` with their softmax along the last axis, and return them."""
    logits -= logits.max(axis=-1, keepdims=True)
    np.exp(np.maximum(logits, np.float32(-40), out=logits), out=logits)  # denormals are slow
    logits /= logits.sum(axis=-1, keepdims=True)
    return logits


class Encoder:
    """Two convolutions on frames of 20 ms, then Transformer layers on pairs of frames."""

    def __init__(self, content: bytes) -> None:
        """Raise `ModelError` unless `content` is what `serialise_model` returned."""
        try:
            tensors = safetensors.numpy.load(content)
            header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
            description = json.loads(header["__metadata__"][METADATA_KEY])
            architecture, state_counts = description["architecture"], description["state_counts"]
            self.checksum: int = description["checksum"]
        except SafetensorError as error:
            raise ModelError(f"it is damaged, or is not a safetensors file ({error})") from None
        except KeyError, TypeError, ValueError:
            raise ModelError("it is not an acoustic model that Spellplan trained") from None
        if architecture != ARCHITECTURE:
            raise ModelError(f"its architecture is {architecture}, not {ARCHITECTURE}")
        if self.checksum != compute_checksum(tensors, json.dumps(state_counts)):
            raise ModelError("it is damaged: its checksum does not match its weights")
        self.inventory = PhoneInventory(state_counts)
        self.log_priors = tensors["log_priors"]
        self.width = len(tensors["output_norm.weight"])
        self._layer_count = sum(name.endswith("expansion.weight") for name in tensors)
        self._weights = {
            name: array * tensors[name.replace(".weight", ".scale")] if array.ndim > 1 else array
            for name, array in tensors.items()
        }

    def _apply_linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        outputs = inputs @ self._weights[name + ".weight"]
        outputs += self._weights[name + ".bias"]
        return outputs

    def _apply_norm(self, name: str, inputs: np.ndarray) -> np.ndarray:
        outputs = inputs - inputs.sum(axis=1, keepdims=True) / np.float32(self.width)
        variance = np.vecdot(outputs, outputs)[:, None] / np.float32(self.width)
        outputs /= np.sqrt(variance + np.float32(NORM_EPSILON))
        outputs *= self._weights[name + ".weight"]
        outputs += self._weights[name + ".bias"]
        return outputs

    def _apply_convolution(self, name: str, inputs: np.ndarray, stride: int) -> np.ndarray:
        edge = np.zeros_like(inputs[:1])
        padded = np.concatenate((edge, inputs, edge))
        taps = np.hstack([padded[tap : tap + len(inputs) : stride] for tap in range(3)])
        return apply_gelu(self._apply_linear(name, taps))

    def _apply_layer(self, prefix: str, hidden: np.ndarray) -> None:
        """Add one layer's attention and feed-forward outputs to `hidden`."""
        normalised = self._apply_norm(prefix + "attention_norm", hidden)
        projected = self._apply_linear(prefix + "attention_input", normalised)
        query, key, value = projected.reshape(len(hidden), 3, -1, HEAD_WIDTH).transpose(1, 2, 0, 3)
        attention = apply_softmax(query * np.float32(HEAD_WIDTH**-0.5) @ key.mT)
        attended = (attention @ value).transpose(1, 0, 2).reshape(hidden.shape)
        hidden += self._apply_linear(prefix + "attention_output", attended)
        normalised = self._apply_norm(prefix + "feed_forward_norm", hidden)
        expanded = apply_gelu(self._apply_linear(prefix + "expansion", normalised))
        hidden += self._apply_linear(prefix + "projection", expanded)

    def encode(
        self, features: np.ndarray, is_preview: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the logits (frames x classes) and the last layer's output (frames x width).

        `features` are log-mel, as hops x bands, with two hops for each frame. A preview runs only
        the lower half of the layers.
        """
        frame_count = len(features) // 2
        if frame_count % 2:
            features = np.concatenate((features, features[-2:]))
        hops = self._apply_convolution("convolution1", features, 1)
        frames = self._apply_convolution("convolution2", hops, 2)
        hidden = (frames[::2] + frames[1::2]) / np.float32(2)
        hidden += compute_positions(0, *hidden.shape)
        for index in range(self._layer_count // 2 if is_preview else self._layer_count):
            self._apply_layer(f"layers.{index}.", hidden)
        hidden = self._apply_norm("preview_norm" if is_preview else "output_norm", hidden)
        output = "preview_output" if is_preview else "pair_output"
        logits = self._apply_linear(output, hidden).reshape(len(frames), -1)
        logits += self._apply_linear("frame_output", self._apply_norm("frame_norm", frames))
        return logits[:frame_count], hidden.repeat(2, axis=0)[:frame_count]


@lru_cache(2)
def load_encoder(content: bytes) -> Encoder:
    """Return the encoder of a model file. Every edit of a knowledge base shares one."""
    return Encoder(content)
