// These functions read maps and ground truth. Each failure is a `FileError` that names the file.
#pragma once
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <damascene/array.hpp>

namespace damascene::detail {

struct MapSamples {
  Array<double, 2> samples;  ///< The samples keep their stored values.
  double maximum = 1;        ///< Full strength has this value: 255, 65535, or 1 for floats.
  bool is_lossy = false;
};

/// A `SizeCheck` is called with a file's size before its values are read, and may throw.
using SizeCheck = std::function<void(const Shape<2>&)>;
/// Returns a check for the image's size. The `subject`, such as "the mask is", begins its message.
SizeCheck size_check(const std::filesystem::path& path, const char* subject, const Shape<2>& image);

/// Reads a `.npy` or `.pb` file by its extension, and anything else as a gray image, in which the
/// pixels that are declared empty or transparent become 0.
MapSamples read_map(const std::filesystem::path& path, const SizeCheck& check = {},
                    std::optional<Index> page = {});
/// Signed and wide integers have no value that stands for full strength; their `maximum` is 0.
enum class NpyTypes { strengths, any_numbers };
MapSamples read_npy(const std::filesystem::path& path, NpyTypes accepted,
                    const SizeCheck& check = {});
MapSamples read_pb(const std::filesystem::path& path, const SizeCheck& check = {});

/// Reads a `.npy` file or a lossless picture, and gives each value, colour or index of a palette
/// one number. Transparent pixels become 0, and nodata NaN. A file of one page serves for any
/// `page`. `are_declared` is set if the file says that its values are labels, and not lines.
Array<double, 2> read_labels(const std::filesystem::path& path, std::optional<Index> page = {},
                             bool* are_declared = nullptr);

/// A `MatValue` is a MATLAB matrix, cell array or structure. Any other value is left empty.
struct MatValue {
  MapSamples matrix;
  std::vector<MatValue> cells;  ///< The elements of a structure array are cells too.
  std::map<std::string, MatValue> fields;
};

/// `check` is called for the variables `ucm2` and `map`.
std::map<std::string, MatValue> read_mat(const std::filesystem::path& path,
                                         const SizeCheck& check = {});

}  // namespace damascene::detail
