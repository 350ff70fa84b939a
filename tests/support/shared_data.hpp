// These helpers read data that the repository may not hold: Berkeley's golden intermediates, BSDS
// and its benchmark.
#pragma once
#include "tests/support/support.hpp"

/// Skips unless DAMASCENE_DATA names a folder that holds `part`.
#define NEEDS_DATA(part)                                                     \
  if (!std::filesystem::exists(::damascene::test::data_path(part))) {        \
    GTEST_SKIP() << "DAMASCENE_DATA does not name a folder with " << (part); \
  }

namespace damascene::test {

/// Returns the path of `part`, or an empty path if DAMASCENE_DATA is not set.
std::filesystem::path data_path(const std::string& part);

struct NpyContent {
  std::vector<Index> shape;
  std::vector<double> values;
};

/// Reads a `.npy` file independently of the product's own reader.
NpyContent read_npy(const std::filesystem::path& path);

/// Reads a golden intermediate, such as golden<float, 2>("colour/gray").
template <class T, std::size_t Rank>
Array<T, Rank> golden(const std::string& name) {
  const NpyContent content = read_npy(data_path("golden/" + name + ".npy"));
  Shape<Rank> shape{};
  for (std::size_t axis = 0; axis < Rank; ++axis) shape[axis] = content.shape.at(axis);
  Array<T, Rank> array(shape);
  std::transform(content.values.begin(), content.values.begin() + array.size(), array.data(),
                 [](double value) { return static_cast<T>(value); });
  return array;
}

/// Returns the input image of the golden folder "colour", "gray" or "full".
Array<float, 3> golden_image(const std::string& folder);

}  // namespace damascene::test
