"""Names for the array types that the package passes around."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Lazy: TypeAlias = Any  # has shape and dtype, and can be sliced: numpy, dask, zarr
Box: TypeAlias = tuple[slice, ...]
