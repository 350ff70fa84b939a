#include <fstream>

#include <damascene/model.hpp>

#include "detector/models.hpp"
#include "filesystem/file_bytes.hpp"
#include "input/levels.hpp"
#include "json_fields.hpp"
#include "localcues/limits.hpp"
#include "networks_file.hpp"
#include "pixel_network_file.hpp"
#include "text/escaping.hpp"

namespace damascene {
namespace detail {
namespace {

constexpr int weights_version = 1;
constexpr int cue_networks_version = 2;
constexpr int pixel_network_version = 3;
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

void read_cue_fields(const Json& json, Model& model) {
  read_field(json, "textons", model.textons);
  read_field(json, "eigenvectors", model.eigenvectors);
  read_field(json, "radii", model.radii);
}

void write_common_fields(const Model& model, OrderedJson& json) {
  json["textons"] = model.textons;
  json["eigenvectors"] = model.eigenvectors;
  json["radii"] = model.radii;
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
  read_cue_fields(json, model);
  if (version == cue_networks_version) {
    model.networks = share_networks(read_networks(json));
  } else {
    model.colour = read_weights(json.at("colour"));
    model.gray = read_weights(json.at("gray"));
  }
  return model;
}

std::string to_json(const Model& model) {
  const auto networks = networks_as<CueNetworks>(model.networks);
  OrderedJson json{{"version", networks ? cue_networks_version : weights_version}};
  if (networks) json["training"] = detail::parse_json(networks->training_record);
  write_common_fields(model, json);
  if (model.threshold) json["threshold"] = *model.threshold;
  if (networks) {
    write_networks(*networks, json);
  } else {
    json["colour"] = json_of(model.colour);
    json["gray"] = json_of(model.gray);
  }
  return json.dump() + '\n';
}

Model from_safetensors(const SafetensorsReader& file, Checksum checksum) {
  const std::string_view text = file.metadata(description_key);
  const Json description = parse_modest(text);
  int version = 0;
  read_field(description, "version", version);
  require(version == pixel_network_version, model_stage,
          fmt::format("the file has format version {}, and this release reads version {} from "
                      "safetensors",
                      version, pixel_network_version));
  require(checksum == Checksum::trust ||
              description.at("crc32") == file.checksum(text.substr(0, text.rfind(checksum_field))),
          model_stage,
          "the file is damaged: its description and its tensors do not give its checksum");
  // The network needs no cues, so the counts and radii for the two maps that do are optional.
  const Model reference = load_model(reference_model);
  Model model{.textons = reference.textons,
              .eigenvectors = reference.eigenvectors,
              .radii = reference.radii,
              .networks = share_networks(read_pixel_network(description, file)),
              .threshold = read_threshold(description.at("thresholds"), "ucm"),
              .bands = read_bands(description),
              .input = read_input_rules(description)};
  if (description.contains("textons") || description.contains("eigenvectors") ||
      description.contains("radii"))
    read_cue_fields(description, model);
  return model;
}

std::string to_safetensors(const Model& model, const PixelNetwork& network) {
  SafetensorsWriter file;
  OrderedJson description{{"version", pixel_network_version}};
  write_pixel_network(network, description, file);
  write_common_fields(model, description);
  if (model.threshold) description["thresholds"]["ucm"] = *model.threshold;
  std::string text = description.dump();
  text.pop_back();
  return file.finish(description_key,
                     fmt::format("{}{}{}}}", text, checksum_field, file.checksum(text)));
}

/// A name may end in anything but the extension of another format.
void check_extension(const std::filesystem::path& path, const Model& model) {
  constexpr std::string_view formats[] = {
      ".ckpt",        ".engine",  ".gguf",      ".gz",   ".h5",  ".hdf5", ".json",        ".keras",
      ".mat",         ".mlmodel", ".mlpackage", ".npy",  ".npz", ".onnx", ".ort",         ".pb",
      ".pickle",      ".pkl",     ".plan",      ".pt",   ".pt2", ".pth",  ".safetensors", ".tflite",
      ".torchscript", ".trt",     ".xml",       ".yaml", ".yml", ".zip"};
  const char* own = networks_as<PixelNetwork>(model.networks) ? ".safetensors" : ".json";
  std::string given = path.extension();
  for (char& letter : given)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  require(
      given == own || std::ranges::count(formats, given) == 0, path.string(),
      fmt::format("this model cannot be saved as {}; give it a name that ends in {}", given, own));
}

}  // namespace

void check_model(const Model& model) {
  require_range(model_stage, "textons", model.textons, 1, 256);
  require_range(model_stage, "eigenvectors", model.eigenvectors, 2, 256);
  for (const auto& radii : model.radii) {
    for (const int radius : radii) require_range(model_stage, "a radius", radius, 1, max_radius);
    require(radii[0] < radii[1] && radii[1] < radii[2], model_stage,
            "each channel's radii must ascend");
  }
  require_range(model_stage, "threshold", model.threshold.value_or(0), 0, 1);
  for (const int band : model.bands) require_range(model_stage, "a band", band, 1, INT32_MAX);
  require(model.bands.empty() ? takes_bands(model, 3) : takes_bands(model, std::ssize(model.bands)),
          model_stage, "bands must name each of the network's input channels");
  if (model.input.range) check_range(*model.input.range);
  constexpr double largest_weight = 1e6;
  for (const CueWeights& weights : {model.colour, model.gray}) {
    require_range(model_stage, "spb", weights.spb, -largest_weight, largest_weight);
    for (const float weight : weights.gpb)
      require_range(model_stage, "a gpb weight", weight, -largest_weight, largest_weight);
    for (const float weight : weights.mpb)
      require_range(model_stage, "an mpb weight", weight, -largest_weight, largest_weight);
  }
}

Index input_bands(const Model& model) {
  const auto network = networks_as<PixelNetwork>(model.networks);
  return network ? network->graph->layers().front().inputs : 3;
}

bool takes_bands(const Model& model, Index count) {
  return count == input_bands(model) || (count == 1 && input_bands(model) == 3);
}

std::string text_of_bands(const Model& model) {
  return input_bands(model) == 3 ? "1 or 3" : std::to_string(input_bands(model));
}

void check_can_be_fine_tuned(const std::optional<Model>& model) {
  require(!model || networks_as<PixelNetwork>(model->networks) != nullptr, "training",
          "only objects, details and other models of format 3 can be fine-tuned");
}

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

Model parse_model(std::string_view file, const std::string& origin, Checksum checksum) {
  if (file.empty()) throw_file_error(origin, "the file is empty");
  if (file.starts_with("version https://git-lfs.github.com/spec/")) {
    throw_file_error(
        origin, "the file is a Git LFS pointer, and not the model; fetch that with `git lfs pull`");
  }
  try {
    Model model = is_safetensors(file) ? from_safetensors(SafetensorsReader(file), checksum)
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
  const auto network = networks_as<PixelNetwork>(model.networks);
  return network ? to_safetensors(model, *network) : to_json(model);
}

const std::string& training_record(const Model& model) {
  return std::visit([](const auto& kind) -> const std::string& { return kind.training_record; },
                    model.networks->kind);
}

}  // namespace detail

void save_model(const std::filesystem::path& path, const Model& model) {
  detail::check_extension(path, model);
  detail::write_file(path, detail::model_file(model));
}

}  // namespace damascene
