#pragma once
#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <damascene/image.hpp>
#include <damascene/learned.hpp>

namespace damascene {

namespace detail {
/// Returns the model that the library, the program and Python use unless told otherwise.
const char* default_model();
}  // namespace detail

/// `CueWeights` weighs sPb and twelve local cues: three radii each for L, a, b and the textons.
struct CueWeights {
  std::array<float, 12> mpb{};
  std::array<float, 12> gpb{};
  float spb = 0;
};

/// `GpbWeights` are all that gPb needs, as in `reference` and `classic`.
struct GpbWeights {
  GpbSettings settings;
  CueWeights colour;
  CueWeights gray;
};

/// A `PixelNetwork` sees the pixels alone, as in `objects` and `details`.
struct PixelNetwork;

struct Model {
  /// What a model holds chooses its method. Its copies share their networks.
  std::variant<GpbWeights, std::shared_ptr<const CueNetworks>, std::shared_ptr<const PixelNetwork>>
      method;
  /// The UCM scored best at this threshold when the model was trained. It suits `CutOptions`.
  std::optional<float> threshold;
  /// The model was trained on these bands of its files, which are read for it. If there are two,
  /// or more than three, an image must have as many channels. None means gray or RGB.
  std::vector<int> bands;
  InputRules input;

  /// Returns what the method needs, or null if the model is of another kind.
  template <class Kind>
  const Kind* as() const {
    if constexpr (std::is_same_v<Kind, GpbWeights>) {
      return std::get_if<GpbWeights>(&method);
    } else {
      const auto* shared = std::get_if<std::shared_ptr<const Kind>>(&method);
      return shared != nullptr ? shared->get() : nullptr;
    }
  }
};

/// Returns the built-in model of that name, or else reads the file at that path. `objects` marks
/// what people mark. So do `objects-large`, which is more accurate, and `objects-open`, which owes
/// nothing to research-only data. `details` marks every visible edge. These see the pixels alone.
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
