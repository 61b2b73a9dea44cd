"""Fine-tune the encoder on frames that an earlier model has labelled."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader

from ..acoustics.encoder import Encoder, serialise_model
from ..errors import InputError
from .config import TrainingConfig
from .dataset import IGNORED, Alignment, Dataset
from .labelling import label_utterance
from .network import convert_whisper_weights, export_weights
from .sampling import MIXTURE, ChunkSampler

CHECKPOINT_INTERVAL = 200  # steps
MAX_FIRST_POSITION = 200  # chunks start at random positions, so that none is learned as special
VALIDATION_CHUNK_COUNT, VALIDATION_CHUNK_LENGTH = 48, 200  # for each corpus and unit


class Batches(torch.utils.data.Dataset):
    """The batch of each step depends only on its index, so a resumed run continues exactly."""

    def __init__(self, sampler: ChunkSampler) -> None:
        self._sampler = sampler

    def __getitem__(self, step: int) -> tuple[np.ndarray, np.ndarray, int]:
        rng = np.random.default_rng(step)
        first_position = int(rng.integers(MAX_FIRST_POSITION)) if rng.random() < 0.3 else 0
        return *self._sampler.sample_batch(rng), first_position


class Trainer:
    """Keeps its state in `checkpoint_path`, and continues from that file if it exists."""

    def __init__(
        self,
        dataset: Dataset,
        pretrained: Mapping[str, Tensor],
        config: TrainingConfig,
        checkpoint_path: Path,
        report_progress: Callable[[str, int, int], None],
    ) -> None:
        self.dataset, self.config = dataset, config
        self._checkpoint_path, self._report_progress = checkpoint_path, report_progress
        torch.manual_seed(0)
        class_count = dataset.inventory.class_count
        self.network = convert_whisper_weights(pretrained, class_count)
        groups: dict[bool, list[Tensor]] = {False: [], True: []}
        for name, parameter in self.network.named_parameters():
            groups[name.startswith(("pair_", "frame_", "preview_"))].append(parameter)
        self._optimizer = torch.optim.AdamW(
            [{"params": parameters} for parameters in groups.values()],
            betas=(0.9, 0.98),
            fused=True,
        )
        self.step, self._class_counts, self._is_aligned = 0, np.ones(class_count), False
        if checkpoint_path.exists():
            self._load_checkpoint()

    @property
    def log_priors(self) -> np.ndarray:
        """The log frequency of each class in recent batches."""
        return np.log(self._class_counts / self._class_counts.sum()).astype(np.float32)

    def train(self, labeller: Encoder | None) -> dict[str, np.ndarray]:
        """Run the remaining steps, and return the tensors of the model file.

        `labeller` aligns the transcripts. With none, the first steps make one from phone times.
        """
        if not self._is_aligned:
            if labeller is None:
                self._run_steps(max(round(self.config.seed_fraction * self.config.step_count), 1))
                labeller = Encoder(serialise_model(self._export(), self.dataset.inventory, ""))
            self._align_corpora(labeller)
            self._save_checkpoint()
        self._run_steps(self.config.step_count)
        self._save_checkpoint()
        return self._export()

    def _export(self) -> dict[str, np.ndarray]:
        return export_weights(self.network) | {"log_priors": self.log_priors}

    def _run_steps(self, stop: int) -> None:
        config, utterances = self.config, self.dataset.utterances
        sampler = ChunkSampler(
            self.dataset, [x for x in utterances if not x.is_validation], MIXTURE
        )
        loader = DataLoader(Batches(sampler), batch_size=None, sampler=range(self.step, stop))
        rates = config.learning_rate, config.output_learning_rate
        for features, labels, first_position in loader:
            progress = (self.step + 1) / config.step_count
            factor = min(progress / config.warmup_fraction, 1, (1 - progress) / 0.7 + 0.01)
            for group, rate in zip(self._optimizer.param_groups, rates):
                group["lr"] = factor * rate
            logits, preview = self.network(features, first_position)
            targets = labels.flatten()
            loss = functional.cross_entropy(logits.flatten(0, 1), targets, reduction="sum")
            if progress > config.preview_start_fraction:
                extra = functional.cross_entropy(preview.flatten(0, 1), targets, reduction="sum")
                loss = loss + config.preview_loss_weight * extra
            self._optimizer.zero_grad()
            (loss / len(targets)).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self._optimizer.step()
            counts = np.bincount(labels[labels != IGNORED], minlength=len(self._class_counts))
            self._class_counts = 0.999 * self._class_counts + counts + 0.01
            self.step += 1
            self._report_progress("training", self.step, config.step_count)
            if self.step % CHECKPOINT_INTERVAL == 0 and self.step < stop:
                self._save_checkpoint()

    def _align_corpora(self, labeller: Encoder) -> None:
        utterances = self.dataset.utterances
        for count, utterance in enumerate(utterances, 1):
            utterance.alignment = label_utterance(utterance, labeller, self.dataset)
            self._report_progress("aligning", count, len(utterances))
        self._is_aligned = True
        if not any(x.alignment and not x.is_validation for x in self.dataset.utterances):
            hint = "raise --steps" if self.step else "check the manifests"
            raise InputError(f"no transcript fits its audio; {hint}")

    @torch.inference_mode()
    def validate(self) -> Iterator[tuple[str, float]]:
        """Yield the fraction of speech frames with the wrong phone, for each corpus and unit, on
        degraded chunks of the held-out speakers."""
        utterances = [x for x in self.dataset.utterances if x.is_validation]
        sampler, phones = (
            ChunkSampler(self.dataset, utterances, MIXTURE),
            self.dataset.inventory.phone_indices,
        )
        for source in sampler.sources:
            rng, errors = np.random.default_rng(0), []
            for _ in range(VALIDATION_CHUNK_COUNT):
                features, labels = sampler.sample_chunk(source, VALIDATION_CHUNK_LENGTH, rng)
                logits, _ = self.network(torch.from_numpy(features)[None])
                best = logits[0].argmax(dim=1).numpy()
                errors += (phones[best[labels > 0]] != phones[labels[labels > 0]]).tolist()
            yield " ".join(source), sum(errors) / max(len(errors), 1)

    def _save_checkpoint(self) -> None:
        alignments = [utterance.alignment for utterance in self.dataset.utterances]
        labels = [alignment.labels for alignment in alignments if alignment]
        state = {
            "step": self.step,
            "is_aligned": self._is_aligned,
            "network": self.network.state_dict(),
            "optimizer": self._optimizer.state_dict(),
            "class_counts": torch.from_numpy(self._class_counts),
            "labels": torch.from_numpy(np.concatenate(labels).astype(np.int16)),
            "word_spans": [alignment and alignment.word_spans for alignment in alignments],
        }
        torch.save(state, draft := self._checkpoint_path.with_suffix(".partial"))
        draft.replace(self._checkpoint_path)

    def _load_checkpoint(self) -> None:
        state = torch.load(self._checkpoint_path, "cpu", weights_only=True)
        self.step, self._class_counts = state["step"], state["class_counts"].numpy()
        self._is_aligned = state["is_aligned"]
        self.network.load_state_dict(state["network"])
        self._optimizer.load_state_dict(state["optimizer"])
        labels = state["labels"].numpy().astype(int)
        for utterance, spans in zip(self.dataset.utterances, state["word_spans"], strict=True):
            utterance.alignment = None
            if spans is not None:
                own, labels = np.split(labels, [utterance.frame_count])
                utterance.alignment = Alignment(own, spans)
