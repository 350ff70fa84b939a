// These functions read maps and ground truth. Each failure is a `FileError` that names the file.
#pragma once
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <damascene/array.hpp>

namespace damascene::detail {

struct MapSamples {
  Array<double, 2> samples;  ///< The samples keep their stored values.
  double maximum = 1;        ///< Full strength has this value: 255, 65535, or 1 for floats.
};

/// Reads a `.npy` or `.pb` file by its extension, and anything else as a gray image.
MapSamples read_map(const std::filesystem::path& path);
/// Signed and wide integers have no value that stands for full strength; their `maximum` is 0.
enum class NpyTypes { strengths, any_numbers };
MapSamples read_npy(const std::filesystem::path& path, NpyTypes accepted);
MapSamples read_pb(const std::filesystem::path& path);

/// Reads a `.npy` file or a lossless picture, and gives each of its values or colours one number.
/// Transparent pixels become NaN.
Array<double, 2> read_labels(const std::filesystem::path& path);

/// A `MatValue` is a MATLAB matrix, cell array or structure. Any other value is left empty.
struct MatValue {
  MapSamples matrix;
  std::vector<MatValue> cells;  ///< The elements of a structure array are cells too.
  std::map<std::string, MatValue> fields;
};

std::map<std::string, MatValue> read_mat(const std::filesystem::path& path);

}  // namespace damascene::detail
