"""Reduced precision for training, where the hardware has it."""

import torch

from osascreen.images.device import best_device


def has_bfloat16() -> bool:
    """Where the processor only emulates it, it is slower than float32."""
    kind = best_device().type
    if kind == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return kind == "cpu" and torch.cpu._is_avx512_bf16_supported()


def reduced_precision() -> torch.autocast:
    return torch.autocast(best_device().type, torch.bfloat16, enabled=has_bfloat16())
