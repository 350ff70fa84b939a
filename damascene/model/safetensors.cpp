#include "safetensors.hpp"

#include <algorithm>
#include <bit>

#include <fmt/ranges.h>

#include "text/json_limits.hpp"

namespace damascene::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr const char* metadata_key = "__metadata__";
constexpr std::size_t length_bytes = 8;

std::uint32_t crc32(std::string_view first, std::string_view second) {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; ++bit)
      table[byte] = (table[byte] >> 1) ^ ((table[byte] & 1) != 0 ? 0xedb88320 : 0);
  }
  std::uint32_t sum = UINT32_MAX;
  for (const std::string_view bytes : {first, second}) {
    for (const char byte : bytes)
      sum = table[(sum ^ static_cast<std::uint8_t>(byte)) & 255] ^ (sum >> 8);
  }
  return ~sum;
}

std::string joined(std::string header, std::string_view data) {
  header.resize(round_up(header.size(), length_bytes), ' ');
  const std::uint64_t length = header.size();
  return (std::string(reinterpret_cast<const char*>(&length), length_bytes) + header).append(data);
}

}  // namespace

bool is_safetensors(std::string_view file) {
  return file.size() >= length_bytes && file.substr(4, 4) == std::string_view("\0\0\0\0", 4);
}

Json parse_modest(std::string_view text) {
  require_modest_json(text);
  return Json::parse(text);
}

SafetensorsReader::SafetensorsReader(std::string_view file) {
  std::uint64_t length = 0;
  file.copy(reinterpret_cast<char*>(&length), length_bytes);
  require(length + length_bytes <= file.size(), model_stage,
          "the file is cut off within its header");
  header_ = parse_modest(file.substr(length_bytes, length));
  data_ = file.substr(length_bytes + length);
  std::vector<std::array<std::size_t, 2>> extents;
  for (const auto& [name, entry] : header_.items()) {
    if (name == metadata_key) continue;
    extents.push_back(entry.at("data_offsets"));
    require(extents.back()[1] <= data_.size(), model_stage,
            fmt::format("the file is cut off before the end of {}", name));
  }
  std::ranges::sort(extents);
  for (std::size_t covered = 0; const auto& [first, end] : extents) {
    require(first == std::exchange(covered, end), model_stage,
            "the file is damaged: its tensors overlap or leave a gap");
  }
}

const std::string& SafetensorsReader::metadata(const char* key) const {
  require(header_.contains(metadata_key) && header_[metadata_key].contains(key), model_stage,
          "this safetensors file holds no Damascene model");
  return header_[metadata_key][key].get_ref<const std::string&>();
}

std::uint32_t SafetensorsReader::checksum(std::string_view text) const {
  return crc32(text, data_);
}

int SafetensorsReader::first_side(const std::string& name) const {
  require(header_.contains(name), model_stage, fmt::format("the tensor {} is missing", name));
  return header_[name].at("shape").at(0);
}

std::string SafetensorsReader::with_metadata(const char* key, const std::string& metadata) const {
  Json header = header_;
  header[metadata_key][key] = metadata;
  return joined(header.dump(), data_);
}

std::string_view SafetensorsReader::bytes_of(const std::string& name, const char* type,
                                             const std::vector<int>& shape,
                                             std::size_t value_bytes) const {
  require(header_.contains(name), model_stage, fmt::format("the tensor {} is missing", name));
  const Json& entry = header_[name];
  require(entry.at("dtype") == type && entry.at("shape") == Json(shape), model_stage,
          fmt::format("the tensor {} must be {} of shape {}", name, type, fmt::join(shape, "x")));
  const auto [first, end] = entry.at("data_offsets").get<std::array<std::size_t, 2>>();
  std::size_t bytes = value_bytes;
  for (const int side : shape) bytes *= side;
  require(first <= end && end <= data_.size() && end - first == bytes, model_stage,
          fmt::format("the tensor {} has offsets that do not fit its shape", name));
  return data_.substr(first, bytes);
}

void SafetensorsWriter::add(const std::string& name, const char* type,
                            const std::vector<int>& shape, std::span<const std::byte> bytes) {
  header_[name] = {{"dtype", type},
                   {"shape", shape},
                   {"data_offsets", {data_.size(), data_.size() + bytes.size()}}};
  data_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

std::uint32_t SafetensorsWriter::checksum(std::string_view text) const {
  return crc32(text, data_);
}

std::string SafetensorsWriter::finish(const char* key, const std::string& metadata) {
  header_[metadata_key][key] = metadata;
  return joined(header_.dump(), data_);
}

}  // namespace damascene::detail
