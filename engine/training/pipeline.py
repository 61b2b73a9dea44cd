"""From corpora and a pretrained encoder to a model file, resuming any earlier attempt."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import safetensors.torch
import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError

from ..acoustics.encoder import Encoder, ModelError, load_encoder, serialise_model
from ..acoustics.inventory import PhoneInventory
from ..errors import InputError
from ..language.knowledge import Knowledge
from .config import TrainingConfig
from .corpora import Recording
from .dataset import INDEX_FILE, load_dataset
from .preparation import prepare_dataset
from .trainer import Trainer

WEIGHTS_FILE = "model.safetensors"


def load_pretrained(name: str) -> dict[str, torch.Tensor]:
    """Return the weights of the Whisper model in the directory `name`, or else on the hub."""
    try:
        path = (
            Path(name, WEIGHTS_FILE) if Path(name).is_dir() else hf_hub_download(name, WEIGHTS_FILE)
        )
        weights = safetensors.torch.load_file(path)
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"{name}: cannot load {WEIGHTS_FILE}: {error}") from None
    if "model.encoder.conv1.weight" not in weights:
        raise InputError(f"{name}: not a Whisper model")
    return weights


def find_labeller(knowledge: Knowledge, inventory: PhoneInventory) -> Encoder | None:
    """Return the model of `knowledge`, if it has an undamaged one with these classes."""
    try:
        encoder = load_encoder(knowledge.model_content or b"")
    except ModelError:
        return None
    has_same_classes = [*encoder.inventory.state_counts.items()] == [
        *inventory.state_counts.items()
    ]
    return encoder if has_same_classes else None


def train_model(
    recordings: Sequence[Recording],
    knowledge: Knowledge,
    pretrained: str,
    config: TrainingConfig,
    work_directory: Path,
    report_progress: Callable[[str, int, int], None],
) -> tuple[bytes, list[tuple[str, float]]]:
    """Return the model file for the phones of `knowledge`, and the result of `Trainer.validate`."""
    weights, directory = load_pretrained(pretrained), work_directory / "dataset"
    core_count = os.process_cpu_count() or 1
    prepare_dataset(recordings, knowledge, directory, core_count, report_progress)
    dataset = load_dataset(directory)
    labeller = find_labeller(knowledge, dataset.inventory)
    if not (labeller or any(x.alignment and not x.is_validation for x in dataset.utterances)):
        raise InputError("there is no model for these phones, and no recording has phone times")
    # A checkpoint belongs to one dataset, one source of labels and one schedule.
    recipe = f"{pretrained}{labeller and labeller.checksum}{config}"
    key = hashlib.sha256((directory / INDEX_FILE).read_bytes() + recipe.encode())
    checkpoint = work_directory / f"checkpoint-{key.hexdigest()[:12]}.pt"
    torch.set_num_threads(core_count)
    trainer = Trainer(dataset, weights, config, checkpoint, report_progress)
    content = serialise_model(trainer.train(labeller), dataset.inventory, Path(pretrained).name)
    return content, list(trainer.validate())
