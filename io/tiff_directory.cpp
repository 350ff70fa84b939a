#include "tiff_directory.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace damascene::detail {

TiffDirectory::TiffDirectory(FileSource source)
    : source_(std::move(source)),
      order_(source_.head().starts_with("MM") ? std::endian::big : std::endian::little) {
  constexpr Index big_tiff = 43;
  if (number_at(2, 2) == big_tiff) word_ = 8;
  read_entries(number_at(word_, word_));
}

void TiffDirectory::read_entries(Index offset) {
  constexpr Index most_entries = 4096;
  const Index count_bytes = word_ == 8 ? 8 : 2;
  const Index entry_bytes = 4 + 2 * word_;
  const Index first = offset + count_bytes;
  const Index length = std::min(number_at(offset, count_bytes), most_entries) * entry_bytes;
  // A stack may have thousands of directories, so each is fetched in one piece.
  const FileSource table(source_.path(), source_.read(first, length + word_));
  // These are the sizes of TIFF's types of value, by their numbers.
  constexpr Index type_bytes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
  entries_.clear();
  for (Index at = 0; at < length; at += entry_bytes) {
    const Index type = table.number(at + 2, 2, order_);
    if (type >= std::ssize(type_bytes) || type_bytes[type] == 0) continue;
    Entry entry{type_bytes[type], table.number(at + 4, word_, order_), first + at + 4 + word_};
    if (entry.bytes * entry.count > word_)
      entry.offset = table.number(at + 4 + word_, word_, order_);
    if (entry.count > 0) entries_.emplace(static_cast<TiffTag>(table.number(at, 2, order_)), entry);
  }
  offset_ = offset;
  next_offset_ = table.size() < length + word_ ? 0 : table.number(length, word_, order_);
}

std::optional<TiffDirectory> TiffDirectory::next() const {
  if (next_offset_ == 0) return std::nullopt;
  TiffDirectory following = *this;
  following.read_entries(next_offset_);
  return following;
}

std::vector<Index> TiffDirectory::numbers(TiffTag tag) const {
  if (!has(tag)) return {};
  const Entry& entry = entries_.at(tag);
  const FileSource values(source_.path(), source_.read(entry.offset, entry.count * entry.bytes));
  std::vector<Index> found;
  for (Index i = 0; i < entry.count; ++i)
    found.push_back(values.number(i * entry.bytes, entry.bytes, order_));
  return found;
}

Index TiffDirectory::number(TiffTag tag, Index otherwise) const {
  return has(tag) ? number_at(entries_.at(tag).offset, entries_.at(tag).bytes) : otherwise;
}

std::string TiffDirectory::text(TiffTag tag) const {
  return has(tag) ? source_.read(entries_.at(tag).offset, entries_.at(tag).count) : "";
}

void TiffDirectory::overwrite(TiffTag tag, std::uint8_t value, std::string& file) const {
  if (number(tag, value) == value) return;
  const Entry& entry = entries_.at(tag);
  file.replace(entry.offset, entry.bytes, entry.bytes, '\0');
  file[entry.offset + (order_ == std::endian::big ? entry.bytes - 1 : 0)] =
      static_cast<char>(value);
}

int TiffDirectory::orientation() const {
  const Index value = number(TiffTag::orientation, 1);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

std::string TiffDirectory::codec() const {
  static const std::map<Index, const char*> names{
      {1, "none"},          {2, "CCITT"},       {3, "CCITT"},         {4, "CCITT"},
      {5, "LZW"},           {6, "old JPEG"},    {7, "JPEG"},          {8, "Deflate"},
      {32773, "PackBits"},  {32946, "Deflate"}, {33003, "JPEG 2000"}, {33004, "JPEG 2000"},
      {33005, "JPEG 2000"}, {34661, "JBIG"},    {34712, "JPEG 2000"}, {34887, "LERC"},
      {34925, "LZMA"},      {34933, "PNG"},     {34934, "JPEG XR"},   {22610, "JPEG XR"},
      {50000, "Zstandard"}, {50001, "WebP"},    {50002, "JPEG XL"},   {52546, "JPEG XL"}};
  const Index code = number(TiffTag::compression, 1);
  return names.contains(code) ? names.at(code) : fmt::format("number {}", code);
}

void TiffDirectory::require_whole() const {
  const bool is_tiled = has(TiffTag::tile_offsets);
  const std::vector<Index> offsets =
      numbers(is_tiled ? TiffTag::tile_offsets : TiffTag::strip_offsets);
  const std::vector<Index> bytes = numbers(is_tiled ? TiffTag::tile_bytes : TiffTag::strip_bytes);
  for (std::size_t i = 0; i < std::min(offsets.size(), bytes.size()); ++i) {
    if (offsets[i] + bytes[i] > source_.size()) source_.fail("the TIFF is cut off before its end");
  }
}

}  // namespace damascene::detail
