"""A small network on the backbone's patches, in which every patch votes on where things are."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

_WIDTH = 128
_NEIGHBOUR_LAYERS = 3


class PatchHead(nn.Module):
    """Gives each patch the named `outputs`, from its own features and its neighbours'."""

    def __init__(self, features: int, outputs: Mapping[str, int]) -> None:
        super().__init__()
        self.outputs = dict(outputs)
        self.narrow = nn.Linear(features, _WIDTH)
        self.neighbours = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(_WIDTH, _WIDTH, 3, padding=1, groups=_WIDTH),
                nn.GELU(),
                nn.Conv2d(_WIDTH, _WIDTH, 1),
            )
            for _ in range(_NEIGHBOUR_LAYERS)
        )
        self.answer = nn.Linear(_WIDTH, sum(outputs.values()))

    def forward(self, patches: Tensor) -> dict[str, Tensor]:
        """Every input and output has the axes (image, row, column, value)."""
        hidden = self.narrow(patches).permute(0, 3, 1, 2)
        for layer in self.neighbours:
            hidden = hidden + layer(hidden)
        answers = self.answer(hidden.permute(0, 2, 3, 1)).split(list(self.outputs.values()), -1)
        return dict(zip(self.outputs, answers, strict=True))


def patch_centres(grid: int) -> Tensor:
    """The (x, y) of each patch of a square grid, in patches, by row and column."""
    steps = torch.arange(grid) + 0.5
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1)


def landmark_votes(output: Tensor, voters: Tensor) -> tuple[Tensor, Tensor]:
    """Read an output of three values per landmark: a patch's say, and the offset that it names.

    Returns the log of each patch's share of the vote, with the axes (..., patch, landmark), and
    the (x, y) that it votes for, in patches. Only patches that are true in `voters` have a say.
    """
    votes = torch.unflatten(output, -1, (-1, 3))
    places = votes[..., 1:] + patch_centres(output.shape[-2])[:, :, None]
    say = votes[..., 0].masked_fill(~voters[..., None], -1e4)
    return say.flatten(-3, -2).log_softmax(-2), places.flatten(-4, -3)


def elect(shares: Tensor, places: Tensor) -> Tensor:
    """Each landmark's (x, y), as the mean of the votes from `landmark_votes`."""
    return (shares.exp()[..., None] * places).sum(-3)
