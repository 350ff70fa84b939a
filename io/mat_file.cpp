#include <memory>
#include <vector>

#include <matio.h>

#include "io/files.hpp"
#include "io/map_files.hpp"

namespace damascene::detail {
namespace {

using MatFile = std::unique_ptr<mat_t, decltype(&Mat_Close)>;
using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

}  // namespace

void write_mat(const std::filesystem::path& path, View<const float, 3> planes) {
  std::vector<float> columns;
  columns.reserve(planes.size());
  for (Index plane = 0; plane < planes.shape(0); ++plane) {
    for (Index x = 0; x < planes.shape(2); ++x) {
      for (Index y = 0; y < planes.shape(1); ++y) columns.push_back(planes(plane, y, x));
    }
  }
  std::size_t sizes[] = {static_cast<std::size_t>(planes.shape(1)),
                         static_cast<std::size_t>(planes.shape(2)),
                         static_cast<std::size_t>(planes.shape(0))};
  const MatVariable variable(Mat_VarCreate("map", MAT_C_SINGLE, MAT_T_SINGLE, sizes[2] > 1 ? 3 : 2,
                                           sizes, columns.data(), MAT_F_DONT_COPY_DATA),
                             Mat_VarFree);
  write_by_rename(path, [&](const std::filesystem::path& partial) {
    // The default header holds the date, and runs must give the same bytes.
    MatFile file(
        Mat_CreateVer(partial.c_str(), "MATLAB 5.0 MAT-file, written by Damascene", MAT_FT_MAT5),
        Mat_Close);
    if (!file || Mat_VarWrite(file.get(), variable.get(), MAT_COMPRESSION_NONE) != 0) return false;
    file.reset();
    // matio does not notice a full disk.
    std::error_code error;
    constexpr std::size_t header_bytes = 128 + 8 + 16 + 8 + 8 + 8;
    const std::size_t size_bytes = variable->rank > 2 ? 16 : 8;
    return std::filesystem::file_size(partial, error) >=
           header_bytes + size_bytes + sizeof(float) * columns.size();
  });
}

}  // namespace damascene::detail
