"""Linear layers in eight bits on a CPU: half the memory of bfloat16, and over twice the speed."""

import platform
from functools import cache, reduce
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

BLOCK = 64


def quantize(model: Any, folder: Path, dtype: torch.dtype) -> None:
    """Swap the linear layers of a model that is mapped from `folder`, where the CPU allows it.

    Each weight is read through a mapping of its own, so that it leaves memory at once.
    """
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return
    files = {
        name: path
        for path in folder.glob("*.safetensors")
        for name in safe_open(path, "pt").offset_keys()
    }
    for name, layer in list(model.named_modules()):
        if isinstance(layer, torch.nn.Linear) and layer.in_features % BLOCK == 0:
            key = model.all_tied_weights_keys.get(f"{name}.weight", f"{name}.weight")
            weight = safe_open(files[key], "pt").get_tensor(key)
            model.set_submodule(name, Int8Linear(weight, layer.bias, dtype))


@cache
def _hadamard(dtype: torch.dtype) -> torch.Tensor:
    with torch.inference_mode(False):
        pair = torch.tensor([[1.0, 1.0], [1.0, -1.0]])
        whole: torch.Tensor = reduce(torch.kron, [pair] * (BLOCK.bit_length() - 1))
        return whole.div(BLOCK**0.5).to(dtype)


def _rounded(rows: torch.Tensor, levels: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Rotate each row, and give it as whole numbers within ±`levels`, and the size of one step."""
    rotated = (rows.reshape(-1, BLOCK) @ _hadamard(rows.dtype)).view(-1, rows.shape[-1])
    step = rotated.abs().amax(-1, keepdim=True).clamp_(min=1e-6).float().div_(levels)
    return rotated.float().div_(step).round_(), step


class Int8Linear(torch.nn.Module):
    """A language model's activations have a few huge values, which plain rounding would let drown
    the rest, so that names come out garbled. Inputs and weights are both rotated first. That
    spreads those values out, and leaves the product as it was.
    """

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        whole = torch.empty_like(weight, dtype=torch.int8)
        self._steps = torch.empty(len(weight))
        for at in range(0, len(weight), 256):  # pieces that stay in the processor's cache
            whole[at : at + 256], steps = _rounded(weight[at : at + 256].to(dtype), 127)
            self._steps[at : at + 256] = steps[:, 0]
        self._weight = torch.ops.onednn.qlinear_prepack(whole, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int32)
        self._bias = None if bias is None else bias.detach().to(dtype)
        # Without VNNI, products are summed in 16 bits, which full-sized inputs would overflow.
        self._levels = 127 if torch.cpu._is_vnni_supported() else 63

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        whole, step = _rounded(inputs, self._levels)
        zero = self._levels + 1
        outputs: torch.Tensor = torch.ops.onednn.qlinear_pointwise.default(
            *(whole.add_(zero).to(torch.uint8), 1.0, zero),
            *(self._weight, self._steps, self._zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        outputs = outputs.mul_(step).to(inputs.dtype).view(*inputs.shape[:-1], -1)
        return outputs if self._bias is None else outputs + self._bias
