"""The encoder in PyTorch. `acoustics/encoder.py` computes the same function in NumPy."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..acoustics.encoder import GELU_SLOPE, HEAD_WIDTH
from ..acoustics.features import BAND_COUNT, compute_positions


def apply_gelu(values: Tensor) -> Tensor:
    return functional.silu(GELU_SLOPE * values) / GELU_SLOPE


class EncoderLayer(nn.Module):
    """A pre-norm Transformer layer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm, self.feed_forward_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attention_input = nn.Linear(width, 3 * width)
        self.attention_output = nn.Linear(width, width)
        self.expansion, self.projection = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        projected = self.attention_input(self.attention_norm(hidden))
        query, key, value = projected.unflatten(2, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value)
        hidden = hidden + self.attention_output(attended.transpose(1, 2).flatten(2))
        return hidden + self.projection(apply_gelu(self.expansion(self.feed_forward_norm(hidden))))


class Network(nn.Module):
    """Whisper's encoder, with its layers run on pairs of frames, which halves their cost. The
    convolutions' output, which has every frame, is added to the logits."""

    def __init__(self, width: int, layer_count: int, class_count: int) -> None:
        super().__init__()
        self.convolution1 = nn.Conv1d(BAND_COUNT, width, 3, padding=1)
        self.convolution2 = nn.Conv1d(width, width, 3, stride=2, padding=1)
        self.layers = nn.ModuleList(EncoderLayer(width) for _ in range(layer_count))
        self.output_norm, self.frame_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.pair_output = nn.Linear(width, 2 * class_count)
        self.frame_output = nn.Linear(width, class_count)
        self.preview_norm = nn.LayerNorm(width)
        self.preview_output = nn.Linear(width, 2 * class_count)
        nn.init.zeros_(self.frame_output.weight)
        nn.init.zeros_(self.preview_output.weight)

    def forward(self, features: Tensor, first_position: int = 0) -> tuple[Tensor, Tensor]:
        """Return the logits of all the layers, and those of the lower half, which serve a preview.

        `features` are chunks x hops x bands, with a multiple of 4 hops. Logits are chunks x frames
        x classes.
        """
        hidden = apply_gelu(self.convolution1(features.transpose(1, 2)))
        frames = apply_gelu(self.convolution2(hidden)).transpose(1, 2)
        hidden = frames.unflatten(1, (-1, 2)).mean(2)
        positions = compute_positions(first_position, *hidden.shape[1:])
        hidden = hidden + torch.from_numpy(positions)
        outputs = [hidden]
        for layer in self.layers:
            outputs.append(layer(outputs[-1]))
        by_frame = self.frame_output(self.frame_norm(frames))
        full = self.pair_output(self.output_norm(outputs[-1]))
        preview = self.preview_output(self.preview_norm(outputs[len(self.layers) // 2]))
        return full.view_as(by_frame) + by_frame, preview.view_as(by_frame) + by_frame.detach()


def convert_whisper_weights(weights: Mapping[str, Tensor], class_count: int) -> Network:
    """Return a `Network` that starts from the encoder in a Whisper checkpoint's `weights`."""
    prefix = "model.encoder."
    encoder = {k.removeprefix(prefix): v.float() for k, v in weights.items() if prefix in k}
    width = len(encoder["conv1.weight"])
    layer_count = sum(name.endswith("fc1.weight") for name in encoder)
    modules = {"convolution1": "conv1", "convolution2": "conv2", "output_norm": "layer_norm"}
    for layer in (f"layers.{index}." for index in range(layer_count)):
        encoder[layer + "self_attn.k_proj.bias"] = torch.zeros(width)
        for kind in ("weight", "bias"):
            parts = [encoder[f"{layer}self_attn.{part}_proj.{kind}"] for part in "qkv"]
            encoder[f"{layer}qkv.{kind}"] = torch.cat(parts)
        names = {
            "attention_norm": "self_attn_layer_norm",
            "attention_input": "qkv",
            "attention_output": "self_attn.out_proj",
            "feed_forward_norm": "final_layer_norm",
            "expansion": "fc1",
            "projection": "fc2",
        }
        modules |= {layer + name: layer + whisper_name for name, whisper_name in names.items()}
    network = Network(width, layer_count, class_count)
    state = {
        f"{name}.{kind}": encoder[f"{whisper_name}.{kind}"]
        for name, whisper_name in modules.items()
        for kind in ("weight", "bias")
    }
    network.load_state_dict(state, strict=False)  # the output layers are new
    return network


def export_weights(network: Network) -> dict[str, np.ndarray]:
    """Return the tensors of the model file. Each matrix is int8, with a scale for each output."""
    tensors = {}
    for name, parameter in network.state_dict().items():
        array = parameter.numpy()
        if array.ndim > 1:
            # Inputs x outputs; a convolution's inputs are its three taps, one after the other.
            array = array.T.reshape(-1, len(array))
            scale = np.maximum(np.abs(array).max(axis=0), 1e-12) / 127
            tensors[name.replace(".weight", ".scale")] = scale
            array = np.ascontiguousarray((array / scale).round().astype(np.int8))
        tensors[name] = array
    return tensors
