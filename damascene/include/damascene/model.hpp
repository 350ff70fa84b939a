#pragma once
#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <damascene/image.hpp>

namespace damascene {

namespace detail {
struct Networks;
/// The library, the program and Python use this model unless told otherwise.
inline constexpr const char* default_model = "objects";
}  // namespace detail

/// `CueWeights` weighs sPb and twelve local cues: three radii each for L, a, b and the textons.
struct CueWeights {
  std::array<float, 12> mpb{};
  std::array<float, 12> gpb{};
  float spb = 0;
};

struct Model {
  int textons = 0;       ///< A model has 1 to 256 textons.
  int eigenvectors = 0;  ///< A model has 2 to 256 eigenvectors, the constant one included.
  /// L, a, b and the textons each have three ascending radii, from 1 to 30.
  std::array<std::array<int, 3>, 4> radii{};
  CueWeights colour;
  CueWeights gray;
  /// A learned model has networks in place of the weights. Its copies share them.
  std::shared_ptr<const detail::Networks> networks;
  /// The UCM scored best at this threshold when the model was trained. It suits `CutOptions`.
  std::optional<float> threshold;
  /// The model was trained on these bands of its files, which are read for it. If there are two,
  /// or more than three, an image must have as many channels. None means gray or RGB.
  std::vector<int> bands;
  InputRules input;
};

/// Returns the built-in model of that name, or else reads the file at that path. `objects` marks
/// what people mark, and `details` every visible edge; both are networks that see the pixels alone.
/// `reference` is Berkeley's gPb, `classic` the 2009 program's lighter setting, and `learned` has
/// two small networks on gPb's cues.
/// @throws FileError if there is no such model, or the file is damaged, of a later version or
/// larger than 256 MB.
Model load_model(const std::string& name_or_path);

/// Writes a file that `load_model` reads: safetensors for `objects`, `details` and the models that
/// were fine-tuned from such, and JSON for the others. It appears whole or not at all.
/// @throws InvalidArgument if a field is out of range or the name has the extension of another
/// format, such as `.onnx`, and FileError if it cannot be written.
void save_model(const std::filesystem::path& path, const Model& model);

}  // namespace damascene
