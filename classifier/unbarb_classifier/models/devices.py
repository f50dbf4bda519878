"""Where torch runs."""

import torch

from unbarb_classifier.models.cores import usable_cores
from unbarb_shared.errors import ModelError


def best_device(wanted: str | None = None) -> torch.device:
    """The device asked for, or else a GPU when there is one. A missing one is an error."""
    gpus = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    name = wanted or next((kind for kind, there in gpus.items() if there), "cpu")
    if not {"cpu": True, **gpus}.get(name.partition(":")[0]):
        raise ModelError(f"this machine has no device '{name}'")
    if name == "cpu":
        torch.set_num_threads(min(torch.get_num_threads(), usable_cores()))
    # cuDNN plans attention anew for each shape of batch, and ours rarely repeat.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device(name)
