// This header names the built-in models, and converts a model to and from the bytes of its file.
#pragma once
#include <string_view>
#include <vector>

#include <damascene/detector.hpp>

namespace damascene::detail {

/// Returns the names of the built-in models.
std::vector<std::string> model_names();

/// Training starts from this model's cues, and its result is compared with this model.
inline constexpr const char* reference_model = "reference";
/// The 2009 command line uses this model.
inline constexpr const char* classic_model = "classic";

/// @throws InvalidArgument that names the field, if one is out of range.
void check_model(const Model& model);
void check_settings(const GpbSettings& settings);

/// Returns a model's settings. A network on the pixels has `reference`'s, unless its file gives
/// any.
GpbSettings settings_of(const Model& model);
/// Returns them with the counts that the options replace.
GpbSettings settings_of(const DetectorOptions& options);

/// Counts the channels that the model sees. Where that is 3, one gray channel serves for all.
Index input_bands(const Model& model);
bool takes_bands(const Model& model, Index count);
/// Returns "1 or 3", or the one number of channels that the model takes.
std::string text_of_bands(const Model& model);

/// Returns the bytes that a model's networks take on the CPU, outside any budget.
std::size_t host_weight_bytes(const Model& model);

bool runs_in_integers(const Context& context, const PixelNetwork& network, Precision precision);

/// Returns a halo with which a part of an image gets the whole image's soft and thin maps, and the
/// number that the part's corner must lie at a multiple of. Only a model of format 3 has them.
std::optional<std::pair<Index, Index>> chunk_halo(const Model& model);

/// @throws InvalidArgument if there is a model, and it is not of format 3.
void check_can_be_fine_tuned(const std::optional<Model>& model);

/// A built-in model's checksum is left to the tests, since it takes longer than the loading.
enum class Checksum { verify, trust };

/// @throws FileError if the file cannot be read, or is larger than a model may be.
std::string read_model_file(const std::filesystem::path& path);
/// A built-in network's `ranges` lie in a file of their own.
/// @throws FileError that begins with `origin`, if the bytes are no valid model.
Model parse_model(std::string_view file, const std::string& origin,
                  Checksum checksum = Checksum::verify, std::string_view ranges = {});
std::string model_file(const Model& model);

/// Returns the JSON object that says how a model was trained, or nothing for gPb.
std::string training_record(const Model& model);

}  // namespace damascene::detail
