"""Audio decoding, capture, mixing, time stretching and segmentation."""
