"""Devices, kernels, workers, checkpoints and the store."""
