#pragma once
#include <array>
#include <filesystem>
#include <memory>
#include <string>

namespace damascene {

namespace detail {
struct Networks;
/// This names the model that the library, the program and Python take unless told otherwise.
inline constexpr const char* default_model = "learned";
}  // namespace detail

/// Twelve cues: three radii each for L, a, b and the textons.
struct CueWeights {
  std::array<float, 12> mpb{};
  std::array<float, 12> gpb{};
  float spb = 0;
};

struct Model {
  int textons = 0;       ///< 1 to 256.
  int eigenvectors = 0;  ///< 2 to 256, the constant one included.
  /// Three ascending radii, from 1 to 30, for each of L, a, b and the textons.
  std::array<std::array<int, 3>, 4> radii{};
  CueWeights colour;
  CueWeights gray;
  /// A learned model has these in place of the weights. Copies share them.
  std::shared_ptr<const detail::Networks> networks;
};

/// The model named `learned`, `reference` (Berkeley's gPb) or `classic` (the 2009 program's lighter
/// setting), or else the one in that JSON file.
/// @throws FileError if there is no such model, or the file is damaged or of a later version.
Model load_model(const std::string& name_or_path);

/// Writes a model as a JSON file that `load_model` reads. The file appears whole or not at all.
/// @throws InvalidArgument if a field is out of range, and FileError if it cannot be written.
void save_model(const std::filesystem::path& path, const Model& model);

}  // namespace damascene
