"""Reading a model folder: `meta.json` and `model.safetensors`."""

from pathlib import Path
from typing import Any

from ..kernel.certificates import parse_json
from ..kernel.errors import Malformed
from ..kernel.exhaustive.models import Model
from ..kernel.exhaustive.specs import decimal
from ..support import limits
from .model_layout import assemble
from .nets import place

META, WEIGHTS = "meta.json", "model.safetensors"
STORED = {"F16": "float16", "BF16": "bfloat16", "F32": "float32", "F64": "float64"}


def read_model(folder: Path | str, *, dtype: str | None = None) -> Model:
    """The model in a folder. `dtype` (float16, bfloat16 or float8_e4m3fn) rounds its weights first."""
    folder = Path(folder)
    if not folder.is_dir():
        raise Malformed(f"{folder}: expected a folder that holds {META} and {WEIGHTS}")
    with place(str(folder / META)):
        meta = parse_json(contents(folder / META), parse_float=decimal, parse_constant=decimal)
    with place(str(folder / WEIGHTS)):
        arrays = tensors(contents(folder / WEIGHTS))
    with place(str(folder)):
        try:
            return assemble(meta, arrays, " and ".join(sorted({a.dtype.name for a in arrays.values()})), dtype)
        except RecursionError as error:
            raise Malformed(f"a value in {META} is nested too deeply") from error


def contents(path: Path) -> bytes:
    try:
        if path.stat().st_size > limits.MODEL_BYTES:
            raise Malformed(f"it is larger than the limit of {limits.MODEL_BYTES:,} bytes")
        return path.read_bytes()
    except OSError as error:
        raise Malformed(f"cannot be read: {error.strerror}") from error


def tensors(data: bytes) -> dict[str, Any]:
    import numpy
    import safetensors

    try:
        found = safetensors.deserialize(data)  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        raise Malformed(f"it is not a complete safetensors file: {error}") from error
    for name, tensor in found:
        if tensor["dtype"] not in STORED:
            raise Malformed(f"the tensor {name:.200} is {tensor['dtype']}, not one of {', '.join(STORED.values())}")
        if len(tensor["shape"]) > 2 or 0 in tensor["shape"]:
            raise Malformed(f"the tensor {name:.200} is empty or has more than two axes, so is not part of this layout")
        if tensor["dtype"] == "BF16":
            import ml_dtypes  # noqa: F401  (it teaches numpy the name bfloat16, and is slow to import)
    return {name: numpy.frombuffer(t["data"], STORED[t["dtype"]]).reshape(t["shape"]) for name, t in found}
