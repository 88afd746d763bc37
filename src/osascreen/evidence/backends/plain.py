"""Decoding by transformers' own `generate`: every prompt is read in full, photo included.

It serves models whose attention the fast path cannot lay out, and is what that path must equal.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import GenerationConfig

from osascreen.evidence.backends.loading import Loaded
from osascreen.evidence.backends.protocol import Reply, Request
from osascreen.evidence.replies import Form


def decode_plainly(model: Loaded, requests: Sequence[Request[Form]]) -> list[Reply]:
    """Answer `requests` as one padded batch."""
    drafts = [model.draft(request) for request in requests]

    def constrain(_: Tensor, scores: Tensor) -> Tensor:
        for draft, row in zip(drafts, scores, strict=True):
            if not draft.finished:
                row[~torch.from_numpy(draft.allowed()[: len(row)]).to(row.device)] = -torch.inf
        return scores

    def record(tokens: Tensor, *_: object, **__: object) -> Tensor:
        for draft, token in zip(drafts, tokens[:, -1].tolist(), strict=True):
            if not draft.finished:
                draft.add(token)
        return torch.tensor([draft.finished for draft in drafts], device=tokens.device)

    # A checkpoint's own settings may sample or penalise repeats, as Qwen's do.
    model.network.generation_config = GenerationConfig(  # type: ignore[no-untyped-call]
        do_sample=False,
        max_new_tokens=max(request.max_tokens for request in requests),
        pad_token_id=model.tokenizer.pad_token_id,
    )
    model.network.generate(
        **model.inputs(requests), logits_processor=[constrain], stopping_criteria=[record]
    )
    return [draft.reply() for draft in drafts]
