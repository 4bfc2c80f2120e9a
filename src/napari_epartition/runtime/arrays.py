"""Names for the array types that the package passes around."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
type Lazy = Any  # has shape and dtype, and can be sliced: numpy, dask, zarr
type Box = tuple[slice, ...]
