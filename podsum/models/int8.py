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
    rounder = _Rounder()
    for name, layer in list(model.named_modules()):
        if isinstance(layer, torch.nn.Linear) and layer.in_features % BLOCK == 0:
            key = model.all_tied_weights_keys.get(f"{name}.weight", f"{name}.weight")
            weight = safe_open(files[key], "pt").get_tensor(key)
            model.set_submodule(name, Int8Linear(weight, layer.bias, dtype, rounder))


@cache
def _hadamard(dtype: torch.dtype) -> torch.Tensor:
    with torch.inference_mode(False):
        pair = torch.tensor([[1.0, 1.0], [1.0, -1.0]])
        whole: torch.Tensor = reduce(torch.kron, [pair] * (BLOCK.bit_length() - 1))
        return whole.div(BLOCK**0.5).to(dtype)


def _rounded(rows: torch.Tensor, levels: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Rotate each row, and give it as bytes around `levels + 1`, with the size of one step."""
    rotated = (rows.reshape(-1, BLOCK) @ _hadamard(rows.dtype)).view(-1, rows.shape[-1]).float()
    step = torch.maximum(rotated.amax(-1, keepdim=True), -rotated.amin(-1, keepdim=True))
    # The step is one that the rows' own type holds exactly, and never too small.
    step = step.clamp_(min=1e-6).div_(levels - 0.5).to(rows.dtype)
    middle = torch.tensor(levels + 1.5)  # the half rounds, since a conversion only cuts
    return torch.addcmul(middle, rotated, 1 / step.float(), out=rotated).to(torch.uint8), step


class _Rounder:
    """Keeps its last answer, since up to three layers in a row are given the same input."""

    def __init__(self) -> None:
        # Without VNNI, products are summed in 16 bits, which full-sized inputs would overflow.
        self.levels = 127 if torch.cpu._is_vnni_supported() else 63
        self._last: tuple[torch.Tensor, tuple[torch.Tensor, torch.Tensor]] | None = None

    def __call__(self, inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        last = self._last
        if last is None or last[0] is not inputs:
            last = self._last = inputs, _rounded(inputs, self.levels)
        return last[1]


class Int8Linear(torch.nn.Module):
    """A language model's activations have a few huge values, which plain rounding would let drown
    the rest, so that names come out garbled. Inputs and weights are both rotated first. That
    spreads those values out, and leaves the product as it was.
    """

    def __init__(
        self,
        weight: torch.Tensor,
        bias: torch.Tensor | None,
        dtype: torch.dtype,
        rounder: _Rounder | None = None,
    ) -> None:
        super().__init__()
        whole = torch.empty_like(weight, dtype=torch.uint8)
        self._steps = torch.empty(len(weight))
        for at in range(0, len(weight), 256):  # pieces that stay in the processor's cache
            whole[at : at + 256], steps = _rounded(weight[at : at + 256].to(dtype), 127)
            self._steps[at : at + 256] = steps[:, 0]
        self._weight = torch.ops.onednn.qlinear_prepack(whole.sub_(128).view(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int32)
        self._bias = None if bias is None else bias.detach().to(dtype)
        self._round = rounder or _Rounder()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        whole, step = self._round(inputs)
        outputs: torch.Tensor = torch.ops.onednn.qlinear_pointwise.default(
            *(whole, 1.0, self._round.levels + 1),
            *(self._weight, self._steps, self._zeros, None),
            *(1.0, 0, inputs.dtype, "none", [], ""),
        )
        outputs = outputs.mul_(step).view(*inputs.shape[:-1], -1)
        return outputs if self._bias is None else outputs + self._bias
