"""The schedule of training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrainingConfig:
    step_count: int = 6000
    learning_rate: float = 1.5e-4  # 4e-4 generalises worse to unseen speakers
    output_learning_rate: float = 2e-3  # of the layers that are not pretrained
    warmup_fraction: float = 0.0175
    seed_fraction: float = 0.08  # of the steps, on phone times, if there is no model to align with
    preview_start_fraction: float = 0.29  # of the steps, after which the preview head is trained
    preview_loss_weight: float = 0.3
