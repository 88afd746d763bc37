"""ResNet-50 with the paper's head: pooling, the joined fields, and fully connected layers."""

import logging
from functools import cache

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import ResNetConfig, ResNetModel

from osascreen.hub import fetching

NAME = "microsoft/resnet-50"
REVISION = "34c2154c194f829b11125337b98c8f5f9965ff19"
CONFIG = ResNetConfig()
"""The library's defaults are ResNet-50."""

_HIDDEN, _JOINED = 256, 4
# Four numbers beside 2,048 would go unheard at the rate that suits a pretrained network.
_JOINED_GAIN = 8

log = logging.getLogger("osascreen")


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Without storage, since weights are always loaded over these.
        with torch.device("meta"):
            self.resnet = ResNetModel(CONFIG)
        width = list(CONFIG.hidden_sizes or ())[-1] + _JOINED
        self.head = nn.Sequential(nn.Linear(width, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 1))

    def forward(self, images: Tensor, joined: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Each image's logit, and the pooled feature maps of each of the four stages."""
        pooled = [stage.mean((2, 3)).float() for stage in self.stages(images)]
        return self.logits(pooled[-1], joined), pooled

    def stages(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.resnet(images, output_hidden_states=True).hidden_states[1:])

    def logits(self, pooled: Tensor, joined: Tensor) -> Tensor:
        logits: Tensor = self.head(torch.cat([pooled, _JOINED_GAIN * joined.nan_to_num()], 1))
        return logits[:, 0].float()

    def grad_cam(self, images: Tensor, joined: Tensor) -> Tensor:
        """Selvaraju et al. (2017) on the last stage, before its negative part is cut off."""
        with torch.no_grad():
            maps = self.stages(images)[-1]
        # Pooling gives every cell of a channel the same gradient, so only the head runs backwards.
        with torch.enable_grad():
            pooled = maps.mean((2, 3)).requires_grad_()
            (weights,) = torch.autograd.grad(self.logits(pooled, joined).sum(), pooled)
        return torch.einsum("nc,nchw->nhw", weights, maps) / maps[0, 0].numel()


def new_classifier(seed: int) -> Classifier:
    """ImageNet's weights under a random head."""
    # Forked, so that a caller's own random numbers are left as they were.
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = Classifier()
    weights = {name: tensor.clone() for name, tensor in imagenet_weights().items()}
    network.resnet.load_state_dict(weights, assign=True)
    return network


@cache
def imagenet_weights() -> dict[str, Tensor]:
    """Only training needs them: a model file holds every weight of its networks."""
    log.info("Loading %s, which is fetched once (98 MB).", NAME)
    remedy = "Connect to the internet once, or copy the hub's cache from a machine that has it."
    with fetching(NAME, remedy):
        path = hf_hub_download(NAME, "model.safetensors", revision=REVISION, token=False)
    weights = load_file(path).items()
    return {name.removeprefix("resnet."): w for name, w in weights if name.startswith("resnet.")}
