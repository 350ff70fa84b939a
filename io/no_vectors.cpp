// A build without GDAL has this file in place of gdal_vectors.cpp and gdal_geopackage.cpp.
#include "filesystem/file_bytes.hpp"
#include "io/georeference.hpp"
#include "io/vector_labels.hpp"
#include "layers.hpp"

namespace damascene::detail {

VectorLabels read_vector_labels(const std::filesystem::path& path,
                                const std::filesystem::path& /*image*/, bool /*is_shared*/) {
  throw_file_error(path, std::string("vector files are read through ") + gdal_is_missing);
}

void write_geopackage(const std::filesystem::path& path, const Layer& /*layer*/,
                      const Georeference& /*georeference*/) {
  throw_file_error(path, std::string("a GeoPackage is written through ") + gdal_is_missing);
}

}  // namespace damascene::detail
