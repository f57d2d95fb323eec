"""The trainable torch version of the network in `core/estimation/network.py`."""

import numpy as np
import torch
from torch import Tensor, nn

from ...core.estimation.network import DILATIONS, JOINED_PATCH_COUNT, PATCH_SHAPE
from ...core.features.log_mel import MEL_BAND_COUNT

_PATCH_WIDTH, _JOINED_WIDTH, _RESIDUAL_WIDTH, _HIDDEN_WIDTH = 24, 48, 192, 320
_PATCH_COUNT = (MEL_BAND_COUNT - PATCH_SHAPE[1]) // 2 + 1
_JOINED_POSITION_COUNT = (_PATCH_COUNT - JOINED_PATCH_COUNT) // 2 + 1


class _LinearNormRelu(nn.Module):
    def __init__(self, input_width: int, output_width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(input_width, output_width, bias=False)
        self.norm = nn.BatchNorm1d(output_width)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = self.norm(self.linear(inputs.reshape(-1, inputs.shape[-1]))).relu_()
        return outputs.view(*inputs.shape[:-1], -1)


class TorchCnn(nn.Module):
    """A dilated residual network. Its attribute names are the array names in a model file."""

    def __init__(self, phone_count: int, channel_count: int, teacher_width: int) -> None:
        super().__init__()
        # `patch` and `join` convolve over frequency, and `enter` projects to the residual stream.
        self.patch = _LinearNormRelu(PATCH_SHAPE[0] * PATCH_SHAPE[1], _PATCH_WIDTH)
        self.join = _LinearNormRelu(JOINED_PATCH_COUNT * _PATCH_WIDTH, _JOINED_WIDTH)
        self.enter = nn.Linear(_JOINED_POSITION_COUNT * _JOINED_WIDTH, _RESIDUAL_WIDTH)
        # A residual block is a dilated convolution (`listen`) and a projection (`answer`).
        self.listen = nn.ModuleList(
            _LinearNormRelu(3 * _RESIDUAL_WIDTH, _HIDDEN_WIDTH) for _ in DILATIONS
        )
        self.answer = nn.ModuleList(nn.Linear(_HIDDEN_WIDTH, _RESIDUAL_WIDTH) for _ in DILATIONS)
        self.leave = _LinearNormRelu(_RESIDUAL_WIDTH, _HIDDEN_WIDTH)
        self.phones = nn.Linear(_HIDDEN_WIDTH, 2 * phone_count)
        self.channels = nn.Linear(_HIDDEN_WIDTH, 2 * channel_count)
        self.teacher = nn.Linear(_HIDDEN_WIDTH, teacher_width)

    def forward(self, log_mel: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return phone logits, channels, and teacher features at half the frame rate.

        `log_mel` is (batch_size, frame_count, band_count).
        """
        batch_size, frame_count, _ = log_mel.shape
        padded = nn.functional.pad(log_mel, (0, 0, 1, 2), "replicate")
        patches = padded.unfold(1, PATCH_SHAPE[0], 2).unfold(2, PATCH_SHAPE[1], 2).flatten(3)
        pairs = self.patch(patches).view(batch_size, frame_count // 2, -1, 2 * _PATCH_WIDTH)
        stream = self.enter(self.join(torch.cat([pairs[:, :, :-1], pairs[:, :, 1:]], 3)).flatten(2))
        blocks = zip(self.listen, self.answer, DILATIONS, strict=True)
        for convolution, projection, dilation in blocks:
            padded = nn.functional.pad(stream, (0, 0, dilation, dilation))
            context = torch.cat([padded[:, : -2 * dilation], stream, padded[:, 2 * dilation :]], 2)
            stream = stream + projection(convolution(context))
        hidden = self.leave(stream)
        return (
            self.phones(hidden).view(batch_size, frame_count, -1),
            self.channels(hidden).view(batch_size, frame_count, -1),
            self.teacher(hidden),
        )

    def export_layers(self) -> dict[str, np.ndarray]:
        """Return the inference layers as float16 arrays, with batch normalization folded in."""
        layers = {}
        for name, module in self.eval().named_modules():
            if isinstance(module, _LinearNormRelu):
                layers[name] = nn.utils.fuse_linear_bn_eval(module.linear, module.norm)
            elif isinstance(module, nn.Linear) and not name.endswith(("linear", "teacher")):
                layers[name] = module
        return {
            f"{layer_name}.{parameter_name}": values.detach().numpy().T.astype(np.float16)
            for layer_name, layer in layers.items()
            for parameter_name, values in layer.named_parameters()
        }
