"""Linear layers whose weights are laid out once for the CPU's kernels.

torch lays a weight out again on every call. With the few rows of a decoding step, that takes as
long as the product itself.
"""

from typing import cast

import torch
from torch import Tensor, nn

_KNOWN = ("idefics3", "llama", "qwen2", "qwen2_5_vl")
"""Other kinds may read a layer's weight directly."""
_USUAL_ROWS = 8


class _BlockedLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), _USUAL_ROWS)
        self._bias = layer.bias

    def forward(self, rows: Tensor) -> Tensor:
        out: Tensor = torch.ops.mkldnn._linear_pointwise(
            rows, self._weight, self._bias, "none", [], ""
        )
        return out


def block_weights(network: nn.Module, kind: str) -> None:
    """Swap the network's linear layers in place, where oneDNN can run them."""
    weight = next(network.parameters())
    if not (kind in _KNOWN and weight.is_cpu and torch.backends.mkldnn.is_available()):  # type: ignore[no-untyped-call]
        return
    if weight.dtype is torch.bfloat16 and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
        return
    # By name, so that each old weight is freed before the next is copied.
    for name in [name for name, layer in network.named_modules() if type(layer) is nn.Linear]:
        network.set_submodule(name, _BlockedLinear(cast(nn.Linear, network.get_submodule(name))))
