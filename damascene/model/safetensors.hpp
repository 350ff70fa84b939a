// A safetensors file has the length of a JSON header, that header, and the bytes of its tensors.
#pragma once
#include <cstring>
#include <span>
#include <string_view>

#include "json_fields.hpp"

namespace damascene::detail {

/// Says whether the bytes begin with a header's length, whose upper half is zero, and not as text.
bool is_safetensors(std::string_view file);

/// Parses JSON that is within the limits of `require_modest_json`.
Json parse_modest(std::string_view text);

class SafetensorsReader {
 public:
  /// The bytes must outlive the reader. @throws std::exception with the cause, as all members do.
  explicit SafetensorsReader(std::string_view file);

  const std::string& metadata(const char* key) const;
  /// Returns the CRC-32 of `text` and then all tensors' bytes, as zlib computes it.
  std::uint32_t checksum(std::string_view text) const;
  int first_side(const std::string& name) const;
  /// Returns the file with another value for an entry of its metadata.
  std::string with_metadata(const char* key, const std::string& metadata) const;

  template <class T>
  std::vector<T> tensor(const std::string& name, const char* type,
                        const std::vector<int>& shape) const {
    const std::string_view bytes = bytes_of(name, type, shape, sizeof(T));
    std::vector<T> values(bytes.size() / sizeof(T));
    std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
    return values;
  }

 private:
  std::string_view bytes_of(const std::string& name, const char* type,
                            const std::vector<int>& shape, std::size_t value_bytes) const;

  Json header_;
  std::string_view data_;
};

class SafetensorsWriter {
 public:
  /// Tensors of larger values should come first, so that every value is aligned.
  void add(const std::string& name, const char* type, const std::vector<int>& shape,
           std::span<const std::byte> bytes);
  std::uint32_t checksum(std::string_view text) const;
  /// Returns the file, with one entry of metadata.
  std::string finish(const char* key, const std::string& metadata);

 private:
  nlohmann::ordered_json header_;
  std::string data_;
};

}  // namespace damascene::detail
