"""OSA-Net (Park et al., 2025). The paper names its parts; the widths and depths are ours."""

from itertools import pairwise

from torch import Tensor, nn

WIDTHS = (32, 64, 128, 256, 512)
"""Channels after each of stages 1 to 5. Every stage halves the picture's side."""
_SQUEEZE = 16
# A small cohort has few batches an epoch. At torch's 0.1, the statistics used in validation lag so
# far behind that early stopping can keep the untrained network.
_MOMENTUM = 0.5


class OsaNet(nn.Module):
    """Five stages that extract features, and a sixth that pools and classifies them."""

    def __init__(self) -> None:
        super().__init__()
        first = nn.Sequential(*_normalised(nn.Conv2d(3, WIDTHS[0], 3, 2, 1, bias=False)))
        self.stages = nn.Sequential(first, *(_stage(*pair) for pair in pairwise(WIDTHS)))
        self.classes = nn.Linear(WIDTHS[-1], 2)

    def forward(self, images: Tensor) -> Tensor:
        """The logit of the softmax's probability of OSA, for each image."""
        return self.activation_map(images).mean((1, 2))

    def activation_map(self, images: Tensor) -> Tensor:
        """Each cell's own logit. Average pooling commutes with the linear last layer."""
        scores: Tensor = self.classes(self.stages(images).movedim(1, -1))
        return scores[..., 1] - scores[..., 0]


class SqueezeAndExcitation(nn.Module):
    """Weights each channel by what the whole picture shows (Hu et al., 2018)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Linear(channels, channels // _SQUEEZE),
            nn.ReLU(),
            nn.Linear(channels // _SQUEEZE, channels),
            nn.Sigmoid(),
        )

    def forward(self, features: Tensor) -> Tensor:
        weights: Tensor = self.gate(features.mean((2, 3)))
        return features * weights[..., None, None]


def _stage(before: int, after: int) -> nn.Module:
    return nn.Sequential(
        *_separable(before, after, stride=2),
        *_separable(after, after, stride=1),
        SqueezeAndExcitation(after),
    )


def _separable(before: int, after: int, stride: int) -> list[nn.Module]:
    depthwise = nn.Conv2d(before, before, 3, stride, 1, groups=before, bias=False)
    return [*_normalised(depthwise), *_normalised(nn.Conv2d(before, after, 1, bias=False))]


def _normalised(convolution: nn.Conv2d) -> list[nn.Module]:
    normalise = nn.BatchNorm2d(convolution.out_channels, momentum=_MOMENTUM)
    return [convolution, normalise, nn.ReLU(inplace=True)]
