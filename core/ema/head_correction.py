"""Removal of head movement by rigid alignment of the reference coils."""

import numpy as np

from .drd import CoilPositions


def find_reference_pose(references: CoilPositions) -> dict[str, np.ndarray]:
    """Return the position (3,) of each reference coil in the first frame where all are valid."""
    is_complete = np.isfinite(np.stack(list(references.values()))).all(axis=(0, 2))
    return {name: positions[is_complete.argmax()] for name, positions in references.items()}


def correct_head_movement(
    coils: CoilPositions, references: CoilPositions, reference_pose: CoilPositions
) -> dict[str, np.ndarray]:
    """Transform each frame of `coils` so that `references` best fit `reference_pose` (Kabsch).

    One reference determines only the translation. Two determine all but the rotation about the
    line between them.
    """
    source = np.stack([references[name] for name in reference_pose], axis=1)
    target = np.stack(list(reference_pose.values()))
    source_centroids, target_centroid = source.mean(axis=1), target.mean(axis=0)
    centred_target = target - target_centroid
    covariance = np.einsum("ri,trj->tij", centred_target, source - source_centroids[:, None])
    if len(reference_pose) < 3:
        # This term selects the smallest of the rotations that fit equally well.
        covariance += np.eye(3) * 1e-6 * (np.square(centred_target).sum() or 1)
    left_vectors, _, right_vectors = np.linalg.svd(np.nan_to_num(covariance))
    left_vectors[:, :, 2] *= np.linalg.det(left_vectors @ right_vectors)[:, None]
    rotations = left_vectors @ right_vectors
    return {
        role: np.einsum("tij,tj->ti", rotations, positions - source_centroids) + target_centroid
        for role, positions in coils.items()
    }
