// Readers for maps and ground truth. Each failure is a FileError that names the file.
#pragma once
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <damascene/array.hpp>

namespace damascene::detail {

struct MapSamples {
  Array<double, 2> samples;  ///< As stored.
  double maximum = 1;        ///< What stands for full strength: 255, 65535, or 1 for floats.
};

/// A `.npy` or `.pb` file by its extension, and anything else as a gray image.
MapSamples read_map(const std::filesystem::path& path);
/// Signed and wide integers have no value that stands for full strength; their `maximum` is 0.
enum class NpyTypes { strengths, any_numbers };
MapSamples read_npy(const std::filesystem::path& path, NpyTypes accepted);
MapSamples read_pb(const std::filesystem::path& path);

/// A `.npy` file or a lossless picture, with one number for each of its values or colours. What is
/// transparent is NaN.
Array<double, 2> read_labels(const std::filesystem::path& path);

/// A MATLAB value: a matrix, a cell array or a structure. What is none of these is left empty.
struct MatValue {
  MapSamples matrix;
  std::vector<MatValue> cells;  ///< Also the elements of an array of structures.
  std::map<std::string, MatValue> fields;
};

std::map<std::string, MatValue> read_mat(const std::filesystem::path& path);

}  // namespace damascene::detail
