"""What the published networks learn from. The paper gives no loss, so this one is ours."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from osascreen.arrays import Array, Ints
from osascreen.cephalogram.augmentation import augmented
from osascreen.cephalogram.precision import reduced_precision
from osascreen.cephalogram.resnet import Classifier
from osascreen.images.device import as_input, best_device

BATCH = 16
TEMPERATURE = 2.0
LABEL_WEIGHT, OUTPUT_WEIGHT, FEATURE_WEIGHT = 0.5, 0.5, 0.1


@dataclass(frozen=True)
class Outputs:
    """What a network makes of each X-ray, not augmented."""

    logits: Tensor
    pooled: list[Tensor]


@dataclass(frozen=True)
class Lesson:
    """Implements `osascreen.images.training.Lesson`, with or without a teacher."""

    network: Classifier
    values: Array
    outcome: Ints
    teacher: Outputs | None
    """The teacher is frozen, so it reads each X-ray once and not once an epoch."""

    def loss(self, rows: Ints, rng: np.random.Generator) -> Tensor:
        batch = self.values[rows]
        with reduced_precision():
            logits, pooled = self.network(*as_tensors(augmented(batch, rng), batch["joined"]))
        labels = torch.tensor(self.outcome[rows]).to(logits)
        if self.teacher is None:
            return functional.binary_cross_entropy_with_logits(logits, labels)
        at = torch.tensor(rows)
        taught = Outputs(self.teacher.logits[at], [stage[at] for stage in self.teacher.pooled])
        return student_loss(Outputs(logits, pooled), taught, labels)

    def logits(self, rows: Ints) -> Tensor:
        with reduced_precision():
            return outputs(self.network, self.values[rows]).logits.cpu()


def student_loss(student: Outputs, teacher: Outputs, labels: Tensor) -> Tensor:
    """The labels, the teacher's softened output (Hinton et al., 2015), and its four stages."""
    entropy = functional.binary_cross_entropy_with_logits
    soft = entropy(student.logits / TEMPERATURE, (teacher.logits / TEMPERATURE).sigmoid())
    # Relative to each stage's size, since the stages differ widely in scale.
    hints = [
        functional.mse_loss(own, taught) / taught.square().mean().clamp(min=1e-12)
        for own, taught in zip(student.pooled, teacher.pooled, strict=True)
    ]
    return (
        LABEL_WEIGHT * entropy(student.logits, labels)
        + OUTPUT_WEIGHT * TEMPERATURE**2 * soft
        + FEATURE_WEIGHT * torch.stack(hints).sum()
    )


@torch.no_grad()
def outputs(network: Classifier, values: Array) -> Outputs:
    network.eval()
    logits, pooled = zip(*(network(*batch) for batch in batches(values)), strict=True)
    return Outputs(torch.cat(logits), [torch.cat(stage) for stage in zip(*pooled, strict=True)])


def batches(values: Array) -> Iterator[tuple[Tensor, Tensor]]:
    for start in range(0, len(values), BATCH):
        batch = values[start : start + BATCH]
        yield as_tensors(batch["picture"], batch["joined"])


def as_tensors(pictures: Array, joined: Array) -> tuple[Tensor, Tensor]:
    """The images come out channels-last, as the networks' weights are."""
    device = best_device()
    images = as_input(np.repeat(pictures[..., None], 3, axis=-1), device)
    return images, torch.tensor(joined.tolist(), device=device)
