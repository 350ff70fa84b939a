"""An xarray `DataArray` is a raster, whose metadata is read as rioxarray reads it."""

from typing import Any

NODATA_KEYS = ("_FillValue", "missing_value", "fill_value", "nodata", "nodatavals")
BAND_AXES = ("band", "bands", "channel", "channels", "c", "variable", "wavelength")


def nodata_of(array: Any) -> float | None:
    # rioxarray may have been told a value that no attribute holds.
    if hasattr(array, "rio"):
        return None if array.rio.nodata is None else float(array.rio.nodata)
    for key in NODATA_KEYS:
        value = array.attrs.get(key)
        value = value[0] if key == "nodatavals" and value is not None else value
        if value is not None:
            return float(value)
    return None


def _grid_mapping_of(array: Any) -> str:
    return str(array.encoding.get("grid_mapping", array.attrs.get("grid_mapping", "spatial_ref")))


def is_georeferenced(array: Any) -> bool:
    mapping = array.coords.get(_grid_mapping_of(array))
    # rioxarray gives a plain picture a grid mapping too, which holds only the pixels' own grid.
    own_grid = {"GeoTransform": "0.0 1.0 0.0 0.0 0.0 1.0"}
    return (
        (mapping is not None and mapping.attrs != own_grid)
        or "crs" in array.attrs
        or "transform" in array.attrs
        or (hasattr(array, "rio") and array.rio.crs is not None)
    )


def is_pictures_file(array: Any) -> bool:
    return "source" in array.encoding and not is_georeferenced(array)


def band_axis_of(array: Any) -> int | None:
    """Returns the axis that is named as one of bands, if any is."""
    named = [axis for axis, name in enumerate(array.dims) if str(name).lower() in BAND_AXES]
    return named[0] if named else None


def band_numbers_of(array: Any, axis: int) -> list[Any]:
    """Returns each band's number in its file, which a selection of bands keeps."""
    name = array.dims[axis]
    labels = array[name].values.tolist() if name in array.coords else []
    are_numbers = bool(labels) and all(isinstance(one, int) and one >= 1 for one in labels)
    return labels if are_numbers else list(range(1, array.shape[axis] + 1))


def labelled_like(array: Any, band_axis: int | None, values: Any, name: str) -> Any:
    """Returns a map with the coordinates and the coordinate system of `array`."""
    plane = array if band_axis is None else array.isel({array.dims[band_axis]: 0}, drop=True)
    placing = {key: array.attrs[key] for key in ("crs", "transform") if key in array.attrs}
    result = type(array)(values, plane.coords, plane.dims, name, placing)
    if (mapping := _grid_mapping_of(array)) in result.coords:
        result.encoding["grid_mapping"] = mapping
    if hasattr(array, "rio") and array.rio.crs is not None and result.rio.crs != array.rio.crs:
        return result.rio.write_crs(array.rio.crs)
    return result
