"""A DINOv2 of one narrow layer, with seeded weights."""

import numpy as np
from safetensors.numpy import save_file

WIDTH = 128
LAYER = "encoder.layer.0"
ATTENTION = ("attention.query", "attention.key", "attention.value", "output.dense")
WEIGHTS = {
    "embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14),
    **{f"{LAYER}.attention.{part}": (WIDTH, WIDTH) for part in ATTENTION},
    f"{LAYER}.mlp.fc1": (WIDTH, WIDTH),
    f"{LAYER}.mlp.fc2": (WIDTH, WIDTH),
    **dict.fromkeys((f"{LAYER}.norm1", f"{LAYER}.norm2", "layernorm"), (WIDTH,)),
}
SHAPES = {
    "embeddings.cls_token": (1, 1, WIDTH),
    "embeddings.position_embeddings": (1, 1 + 4 * 4, WIDTH),
    **{f"{LAYER}.layer_scale{n}.lambda1": (WIDTH,) for n in (1, 2)},
    **{f"{name}.weight": shape for name, shape in WEIGHTS.items()},
    **{f"{name}.bias": (WIDTH,) for name in WEIGHTS},
}


def tensors(seed=0):
    random = np.random.RandomState(seed)
    return {
        name: random.normal(len(shape) == 1 and "bias" not in name, 0.1, shape).astype(np.float32)
        for name, shape in SHAPES.items()
    }


def write(folder, seed=0):
    save_file(tensors(seed), folder / "model.safetensors")
    return str(folder)
