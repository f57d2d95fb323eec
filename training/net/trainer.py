"""Multi-task training on phones, channels and the teacher's features, with Muon and AdamW."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, nll_loss

from ...core.base.channels import MOVEMENT_CHANNELS
from ...core.phonetics.inventory import find_phone
from .batches import IGNORED_CLASS, PHONE_CLASSES, BatchSampler, TrainingBatch
from .model import TorchCnn
from .precision import create_autocast

_BATCH_SIZE, _STATISTICS_BATCH_SIZE = 28, 400
_CLOSURE_LOSS_WEIGHT, _CHANNEL_LOSS_WEIGHT, _TEACHER_LOSS_WEIGHT = 5.0, 3.5, 3.0
_MUON_LEARNING_RATE, _MUON_WEIGHT_DECAY, _ADAM_LEARNING_RATE = 0.015, 0.03, 0.003
_MUON_LAYERS = ("join", "enter", "listen", "answer", "leave")
_WARM_UP_FRACTION, _DECAY_FRACTION = 0.01, 0.7
_CLASS_LANGUAGES, _CLASS_SYMBOLS = np.array(PHONE_CLASSES).T
_IS_BILABIAL = Tensor(
    [
        bool(symbol) and find_phone(symbol, code).place == "bilabial"
        for code, symbol in PHONE_CLASSES
    ]
)


def get_learning_rate_factor(progress: float) -> float:
    """Return the schedule's factor at `progress`, the completed fraction of all steps."""
    return min(0.1 + progress / _WARM_UP_FRACTION, 1, (1 - progress) / _DECAY_FRACTION)


class CnnTrainer:
    """Holds a `TorchCnn` and its optimizers, and trains it on batches from `sampler`."""

    def __init__(self, sampler: BatchSampler) -> None:
        torch.manual_seed(0)
        torch.set_flush_denormal(True)
        self._sampler, batch = sampler, sampler.sample_batch(_STATISTICS_BATCH_SIZE)
        class_count, teacher_width = len(PHONE_CLASSES), batch.teacher_features.shape[2]
        self._model = TorchCnn(class_count, len(MOVEMENT_CHANNELS), teacher_width)
        self._channel_mean = batch.channels.mean(axis=(0, 1))
        self._channel_std = batch.channels.std(axis=(0, 1))
        counts = np.bincount(batch.classes[batch.classes != IGNORED_CLASS], minlength=class_count)
        self._log_priors = np.log((counts + 100) / counts.sum()).astype(np.float32)
        self._muon_states: list[tuple[Tensor, Tensor]] = []
        adam_parameters = []
        for name, parameter in self._model.named_parameters():
            if parameter.ndim == 2 and name.startswith(_MUON_LAYERS):
                self._muon_states.append((parameter, torch.zeros_like(parameter)))
            else:
                adam_parameters.append(parameter)
        self._adam = torch.optim.AdamW(adam_parameters, betas=(0.9, 0.98), weight_decay=0.01)

    def run_step(self, learning_rate_factor: float) -> list[float]:
        """Train on one batch. Return the weighted phone, closure, channel and teacher losses."""
        losses = self._compute_losses(self._sampler.sample_batch(_BATCH_SIZE))
        self._model.zero_grad()
        torch.stack(losses).sum().backward()
        self._adam.param_groups[0]["lr"] = learning_rate_factor * _ADAM_LEARNING_RATE
        self._adam.step()
        learning_rate = learning_rate_factor * _MUON_LEARNING_RATE
        with torch.no_grad():
            for weights, momentum in self._muon_states:
                assert weights.grad is not None
                direction = weights.grad.lerp(momentum.lerp_(weights.grad, 0.08), 0.92)
                weights.mul_(1 - learning_rate * _MUON_WEIGHT_DECAY)
                weights.sub_(_orthogonalize_update(direction), alpha=learning_rate)
        return [loss.item() for loss in losses]

    def export_model(self) -> dict[str, np.ndarray]:
        """Return the arrays for `load_cnn_estimator`, with channels in their own units."""
        layers = self._model.export_layers()
        std, mean = np.tile(self._channel_std, 2), np.tile(self._channel_mean, 2)
        return layers | {
            "channels.weight": layers["channels.weight"] * std,
            "channels.bias": layers["channels.bias"] * std + mean,
            "languages": _CLASS_LANGUAGES,
            "symbols": _CLASS_SYMBOLS,
            "log_priors": self._log_priors,
        }

    def _compute_losses(self, batch: TrainingBatch) -> list[Tensor]:
        with create_autocast():
            outputs = self._model.train()(torch.from_numpy(batch.log_mel))
        logits, channels, teacher = (output.float() for output in outputs)
        # Mask other languages' classes, or the network would identify a corpus by its microphone.
        is_foreign = (_CLASS_LANGUAGES != "") & (batch.languages[:, None, None] != _CLASS_LANGUAGES)
        log_probabilities = (logits - 50 * torch.from_numpy(is_foreign)).log_softmax(2)
        classes = torch.from_numpy(batch.classes)
        channel_targets = (batch.channels - self._channel_mean) / self._channel_std
        teacher_targets = torch.from_numpy(batch.teacher_features).float()
        has_class, has_teacher = classes != IGNORED_CLASS, ~teacher_targets[..., 0].isnan()
        # Lip closure has its own loss, because it is the most visible movement.
        closure = (log_probabilities.exp() @ _IS_BILABIAL).clamp(1e-6, 1 - 1e-6)
        closure_loss = binary_cross_entropy(
            closure, _IS_BILABIAL[classes.clamp(0)], reduction="none"
        )
        channel_loss = (channels - torch.from_numpy(channel_targets)).square().mean(2)
        teacher_loss = (teacher - teacher_targets.nan_to_num()).square().mean(2)
        return [
            nll_loss(log_probabilities.flatten(0, 1), classes.flatten()),
            _CLOSURE_LOSS_WEIGHT * closure_loss[has_class].mean(),
            _CHANNEL_LOSS_WEIGHT * channel_loss[has_class].mean(),
            _TEACHER_LOSS_WEIGHT * teacher_loss[has_teacher].mean(),
        ]


def _orthogonalize_update(update: Tensor) -> Tensor:
    """Run Muon's Newton-Schulz iteration. `torch.optim.Muon` always uses bfloat16."""
    is_tall = update.shape[0] > update.shape[1]
    matrix = update.T if is_tall else update
    matrix = matrix / (matrix.norm() + 1e-12)
    with create_autocast():
        for _ in range(5):
            gram = matrix @ matrix.T
            polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
            matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix.T if is_tall else matrix
