"""Products with a frozen matrix that oneDNN has laid out once, which saves a tenth on x86.

These are the operators that `torch.compile` would use, without its need for a compiler. They are
private to torch, so they are used only where they give what the public one does.
"""

import torch
from torch import Tensor
from torch.nn import functional

_USUAL_TOKENS = 257


def packed(weight: Tensor) -> Tensor:
    laid_out: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_TOKENS)
    return laid_out


def packed_linear(tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    mixed: Tensor = torch.ops.mkldnn._linear_pointwise(tokens, weight, bias, "none", [], "")
    return mixed


def can_pack(device: torch.device) -> bool:
    if device.type != "cpu" or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return False
    tokens, weight, bias = torch.ones(1, 2, 3), torch.arange(12.0).reshape(4, 3), torch.ones(4)
    try:
        found = packed_linear(tokens, packed(weight), bias)
    except (AttributeError, RuntimeError, TypeError):
        return False
    return torch.equal(found, functional.linear(tokens, weight, bias))
