"""Detects in a GeoTIFF that need not fit in memory, and writes the map as a tiled GeoTIFF.

python dask_geotiff.py scene.tif edges.tif --workers 2
"""

import argparse
import os
import resource

import rioxarray
from distributed import Client, Lock

import damascene.dask


def peak_megabytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 // 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene")
    parser.add_argument("output")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    # GDAL would otherwise let each worker cache a twentieth of the machine's memory.
    settings = {"env": {"GDAL_CACHEMAX": "64"}, "threads_per_worker": 1, "memory_limit": "2GB"}
    with Client(n_workers=arguments.workers, **settings) as client:
        scene = rioxarray.open_rasterio(arguments.scene, chunks=2048, lock=False)
        edges = damascene.dask.detect(
            scene,
            threads=max(os.cpu_count() or 1, arguments.workers) // arguments.workers,
            memory=10**9,
        )
        edges.rio.to_raster(arguments.output, tiled=True, compress="deflate", lock=Lock("output"))
        print("Each worker's peak in MB:", *client.run(peak_megabytes).values())


if __name__ == "__main__":
    main()
