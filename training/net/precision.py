"""Mixed precision. bfloat16 is three times as fast where it is native, and slow where emulated."""

import torch

_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def create_autocast() -> torch.autocast:
    """Return a context that computes in bfloat16 if the processor supports it."""
    return torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16)
