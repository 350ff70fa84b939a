#include <fstream>

#include <damascene/model.hpp>

#include "detector/models.hpp"
#include "filesystem/file_bytes.hpp"
#include "json_fields.hpp"
#include "networks_file.hpp"
#include "pixel_network_file.hpp"
#include "text/escaping.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr int weights_version = 1;
constexpr int cue_networks_version = 2;
/// The metadata of a safetensors file holds the model's description under this key.
constexpr const char* description_key = "damascene";
/// The description ends in this field, whose value covers all text before it, and the tensors.
constexpr const char* checksum_field = R"(,"crc32":)";

using OrderedJson = nlohmann::ordered_json;

CueWeights read_weights(const Json& json) {
  CueWeights weights;
  read_field(json, "mpb", weights.mpb);
  read_field(json, "gpb", weights.gpb);
  read_field(json, "spb", weights.spb);
  return weights;
}

OrderedJson json_of(const CueWeights& weights) {
  return {{"mpb", weights.mpb}, {"gpb", weights.gpb}, {"spb", weights.spb}};
}

GpbSettings read_settings(const Json& json) {
  GpbSettings settings;
  read_field(json, "textons", settings.textons);
  read_field(json, "eigenvectors", settings.eigenvectors);
  read_field(json, "radii", settings.radii);
  return settings;
}

void write_settings(const GpbSettings& settings, OrderedJson& json) {
  json["textons"] = settings.textons;
  json["eigenvectors"] = settings.eigenvectors;
  json["radii"] = settings.radii;
}

void write_common_fields(const Model& model, OrderedJson& json) {
  if (!model.bands.empty()) json["bands"] = model.bands;
  const auto& [stretches, range, reduces] = model.input;
  if (stretches) json["stretches"] = true;
  if (range) json[range->in_percent ? "percentiles" : "range"] = {range->low, range->high};
  if (reduces) json["reduces"] = true;
}

InputRules read_input_rules(const Json& json) {
  InputRules rules;
  if (json.contains("stretches")) read_field(json, "stretches", rules.stretches);
  if (json.contains("reduces")) read_field(json, "reduces", rules.reduces);
  const bool in_percent = json.contains("percentiles");
  if (const char* key = in_percent ? "percentiles" : "range"; json.contains(key)) {
    std::array<double, 2> ends{};
    read_field(json, key, ends);
    rules.range = {ends[0], ends[1], in_percent};
  }
  return rules;
}

std::vector<int> read_bands(const Json& json) {
  std::vector<int> bands;
  if (json.contains("bands")) read_field(json, "bands", bands);
  return bands;
}

Model from_json(const Json& json) {
  int version = 0;
  read_field(json, "version", version);
  require(version == weights_version || version == cue_networks_version, model_stage,
          fmt::format("the file has format version {}, and this release reads versions {} and {} "
                      "from JSON",
                      version, weights_version, cue_networks_version));
  Model model{.threshold = read_threshold(json, "threshold"),
              .bands = read_bands(json),
              .input = read_input_rules(json)};
  const GpbSettings settings = read_settings(json);
  if (version == cue_networks_version) {
    model.method = std::make_shared<CueNetworks>(read_networks(json, settings));
  } else {
    model.method =
        GpbWeights{settings, read_weights(json.at("colour")), read_weights(json.at("gray"))};
  }
  return model;
}

std::string to_json(const Model& model) {
  const auto* networks = model.as<CueNetworks>();
  OrderedJson json{{"version", networks ? cue_networks_version : weights_version}};
  if (networks) json["training"] = detail::parse_json(networks->training_record);
  write_settings(settings_of(model), json);
  write_common_fields(model, json);
  if (model.threshold) json["threshold"] = *model.threshold;
  if (networks) {
    write_networks(*networks, json);
  } else {
    json["colour"] = json_of(model.as<GpbWeights>()->colour);
    json["gray"] = json_of(model.as<GpbWeights>()->gray);
  }
  return json.dump() + '\n';
}

Model from_safetensors(const SafetensorsReader& file, Checksum checksum, std::string_view ranges) {
  const std::string_view text = file.metadata(description_key);
  Json description = parse_modest(text);
  int version = 0;
  read_field(description, "version", version);
  require(version == pixel_network_version || version == transformer_version, model_stage,
          fmt::format("the file has format version {}, and this release reads versions {} and {} "
                      "from safetensors",
                      version, pixel_network_version, transformer_version));
  require(checksum == Checksum::trust ||
              description.at("crc32") == file.checksum(text.substr(0, text.rfind(checksum_field))),
          model_stage,
          "the file is damaged: its description and its tensors do not give its checksum");
  if (!ranges.empty()) {
    const Json measured = parse_modest(ranges);
    require(measured.at("crc32") == description.at("crc32"), model_stage,
            "its ranges are those of other weights; measure them anew with `recipe ranges`");
    description["ranges"] = measured.at("ranges");
  }
  PixelNetwork network = read_pixel_network(description, file);
  if (version == transformer_version)
    network.file = file.with_metadata(description_key, std::string(text));
  // The network needs no cues, so the settings for the two maps that do are optional.
  if (description.contains("textons") || description.contains("eigenvectors") ||
      description.contains("radii"))
    network.settings = read_settings(description);
  return {.method = std::make_shared<PixelNetwork>(std::move(network)),
          .threshold = read_threshold(description.at("thresholds"), "ucm"),
          .bands = read_bands(description),
          .input = read_input_rules(description)};
}

/// Completes a description, and ends it in the checksum that it has with the tensors of `file`.
template <class File>
std::string finished(OrderedJson description, const Model& model, const File& file) {
  if (const auto& settings = model.as<PixelNetwork>()->settings)
    write_settings(*settings, description);
  write_common_fields(model, description);
  if (model.threshold) description["thresholds"]["ucm"] = *model.threshold;
  std::string text = description.dump();
  text.pop_back();
  return fmt::format("{}{}{}}}", text, checksum_field, file.checksum(text));
}

std::string to_safetensors(const Model& model, const PixelNetwork& network) {
  if (!network.file.empty()) {
    const SafetensorsReader file(network.file);
    OrderedJson description = OrderedJson::parse(file.metadata(description_key));
    // A caller may have changed what the model itself holds.
    for (const char* key : {"bands", "stretches", "range", "percentiles", "reduces", "crc32"})
      description.erase(key);
    description["thresholds"].erase("ucm");
    return file.with_metadata(description_key, finished(description, model, file));
  }
  SafetensorsWriter file;
  OrderedJson description{{"version", pixel_network_version}};
  write_pixel_network(network, description, file);
  return file.finish(description_key, finished(description, model, file));
}

/// A name may end in anything but the extension of another format.
void check_extension(const std::filesystem::path& path, const Model& model) {
  constexpr std::string_view formats[] = {
      ".ckpt",        ".engine",  ".gguf",      ".gz",   ".h5",  ".hdf5", ".json",        ".keras",
      ".mat",         ".mlmodel", ".mlpackage", ".npy",  ".npz", ".onnx", ".ort",         ".pb",
      ".pickle",      ".pkl",     ".plan",      ".pt",   ".pt2", ".pth",  ".safetensors", ".tflite",
      ".torchscript", ".trt",     ".xml",       ".yaml", ".yml", ".zip"};
  const char* own = model.as<PixelNetwork>() ? ".safetensors" : ".json";
  std::string given = path.extension();
  for (char& letter : given)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const bool is_export = given == ".onnx" && model.as<PixelNetwork>();
  require(given == own || std::ranges::count(formats, given) == 0, path.string(),
          fmt::format("this model cannot be saved as {}; give it a name that ends in {}{}", given,
                      own, is_export ? ", and export that file with Python's Model.save" : ""));
}

}  // namespace

std::string read_model_file(const std::filesystem::path& path) {
  const auto check_size = [&](std::uintmax_t size) {
    constexpr std::uintmax_t max_megabytes = 256;
    if (size > max_megabytes * 1'000'000)
      throw_file_error(
          path, fmt::format("the file is past the limit of {} MB for a model", max_megabytes));
  };
  std::string bytes;
  std::error_code error;
  if (const std::uintmax_t size = file_size(path, error); !error) {
    check_size(size);
    bytes.reserve(size);
  }
  // A pipe's size is known only at its end.
  std::ifstream file(path, std::ios::binary);
  for (std::string block(1 << 16, 0); file.read(block.data(), std::ssize(block)).gcount() > 0;) {
    check_size(bytes.size() + file.gcount());
    bytes.append(block, 0, file.gcount());
  }
  if (!file.eof())
    throw_file_error(path, "cannot be read: " + std::generic_category().message(errno));
  return bytes;
}

Model parse_model(std::string_view file, const std::string& origin, Checksum checksum,
                  std::string_view ranges) {
  if (file.empty()) throw_file_error(origin, "the file is empty");
  if (file.starts_with("version https://git-lfs.github.com/spec/")) {
    throw_file_error(
        origin, "the file is a Git LFS pointer, and not the model; fetch that with `git lfs pull`");
  }
  // ONNX begins with the field of its version, and then has that of its producer.
  if (file.size() > 2 && file[0] == 0x08 && file[2] == 0x12 && !is_safetensors(file)) {
    throw_file_error(
        origin,
        "this is an ONNX file, which is for other runtimes; give the .safetensors file "
        "that it was exported from");
  }
  try {
    Model model = is_safetensors(file) ? from_safetensors(SafetensorsReader(file), checksum, ranges)
                                       : from_json(parse_modest(file));
    check_model(model);
    return model;
  } catch (const std::exception& error) {
    // A message may quote a name or a value of any length.
    throw_file_error(origin, std::string_view(error.what()).substr(0, 500));
  }
}

std::string model_file(const Model& model) {
  check_model(model);
  const auto* network = model.as<PixelNetwork>();
  return network ? to_safetensors(model, *network) : to_json(model);
}

}  // namespace detail

void save_model(const std::filesystem::path& path, const Model& model) {
  detail::check_extension(path, model);
  detail::write_file(path, detail::model_file(model));
}

}  // namespace damascene
