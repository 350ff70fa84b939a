// This writer shares no code with libtiff, and makes kinds of TIFF that GDAL and OpenCV cannot.
#pragma once
#include <algorithm>
#include <bit>
#include <map>
#include <string>
#include <vector>

#include <damascene/array.hpp>

namespace damascene::test {

enum class TiffType { whole = 1, signed_whole, real };
enum class TiffCodec { none = 1, lzw = 5, deflate = 8, packbits = 32773, unknown = 34934 };

/// These are the numbers of the tags that tests set themselves.
namespace tag {
inline constexpr int subfile = 254, photometric = 262, description = 270, orientation = 274,
                     colour_map = 320, extra_samples = 338, tie_points = 33922, nodata = 42113;
}

struct TiffPage {
  Shape<3> shape{};             ///< The samples are [y][x][band].
  std::vector<double> samples;  ///< They are stored as they are.
  int bits = 8;
  TiffType type = TiffType::whole;
  std::map<int, std::vector<Index>> tags;
  std::string nodata;
  bool is_planar = false;
  Index tile = 0;  ///< Without a tile's side, the page has strips of five rows.
  TiffCodec codec = TiffCodec::none;
  std::string description;
};

class TiffWriter {
 public:
  explicit TiffWriter(std::endian order = std::endian::little, bool is_big = false)
      : order_(order), word_(is_big ? 8 : 4), file_(order == std::endian::big ? "MM" : "II") {
    file_ += number(is_big ? 43 : 42, 2) + (is_big ? number(8, 2) + number(0, 2) : "");
    link_ = file_.size();
    file_ += number(0, word_);
  }

  const std::string& bytes() const { return file_; }

  TiffWriter& add(const TiffPage& page) {
    const auto [height, width, bands] = page.shape;
    const Index rows = page.tile > 0 ? page.tile : 5, columns = page.tile > 0 ? page.tile : width;
    std::vector<Index> offsets, lengths;
    for (Index plane = 0; plane < (page.is_planar ? bands : 1); ++plane) {
      for (Index y = 0; y < height; y += rows) {
        for (Index x = 0; x < width; x += columns) {
          const Rect block{y, x, page.tile > 0 ? rows : std::min(rows, height - y), columns};
          const std::string data = compressed(samples_in(page, block, plane), page.codec);
          offsets.push_back(append(data));
          lengths.push_back(std::ssize(data));
        }
      }
    }
    std::map<int, std::vector<Index>> tags = page.tags;
    tags.insert({{256, {width}},
                 {257, {height}},
                 {258, std::vector<Index>(bands, page.bits)},
                 {259, {static_cast<Index>(page.codec)}},
                 {tag::photometric, {1}},
                 {277, {bands}},
                 {284, {page.is_planar ? 2 : 1}},
                 {339, std::vector<Index>(bands, static_cast<Index>(page.type))}});
    if (page.tile > 0) {
      tags.insert({{322, {columns}}, {323, {rows}}, {324, offsets}, {325, lengths}});
    } else {
      tags.insert({{273, offsets}, {278, {rows}}, {279, lengths}});
    }
    add_directory(tags, {{tag::description, page.description}, {tag::nodata, page.nodata}});
    return *this;
  }

 private:
  std::string number(std::uint64_t value, Index bytes) const {
    std::string digits;
    for (Index i = 0; i < bytes; ++i) digits += static_cast<char>(value >> (8 * i));
    if (order_ == std::endian::big) std::ranges::reverse(digits);
    return digits;
  }

  Index append(const std::string& bytes) {
    file_.resize(file_.size() + file_.size() % 2);
    file_ += bytes;
    return std::ssize(file_) - std::ssize(bytes);
  }

  /// Appends the highest bit first. `used` counts the bits that `bytes` holds.
  static void append_bits(std::string& bytes, Index& used, std::uint64_t value, int bits) {
    for (int bit = bits - 1; bit >= 0; --bit, ++used) {
      if (used % 8 == 0) bytes += '\0';
      bytes.back() = static_cast<char>(bytes.back() | (value >> bit & 1) << (7 - used % 8));
    }
  }

  static std::uint64_t bits_of(double value, const TiffPage& page) {
    if (page.type != TiffType::real) return static_cast<std::int64_t>(value);
    if (page.bits == 64) return std::bit_cast<std::uint64_t>(value);
    const auto single = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    // This suits the halves that are positive, normal and exact.
    return page.bits == 32 || value == 0 ? single : (single >> 13) - (112 << 10);
  }

  std::string samples_in(const TiffPage& page, const Rect& block, Index plane) const {
    const View<const double, 3> samples(page.samples.data(), page.shape);
    std::string bytes;
    for (Index y = block.y; y < block.y + block.height; ++y) {
      Index used = 0;
      for (Index x = block.x; x < block.x + block.width; ++x) {
        for (Index band = plane; band < (page.is_planar ? plane + 1 : page.shape[2]); ++band) {
          const bool is_inside = y < page.shape[0] && x < page.shape[1];
          const std::uint64_t value = bits_of(is_inside ? samples(y, x, band) : 0, page);
          if (page.bits % 8 == 0) {
            bytes += number(value, page.bits / 8);
          } else {
            append_bits(bytes, used, value, page.bits);
          }
        }
      }
    }
    return bytes;
  }

  /// Each codec is used with literals only, which any decoder must take.
  static std::string compressed(const std::string& raw, TiffCodec codec) {
    std::string packed;
    if (codec == TiffCodec::packbits) {
      for (const char byte : raw) packed += {'\0', byte};
    } else if (codec == TiffCodec::lzw) {
      Index used = 0;
      for (std::size_t i = 0; i < raw.size(); ++i) {
        if (i % 200 == 0) append_bits(packed, used, 256, 9);
        append_bits(packed, used, static_cast<unsigned char>(raw[i]), 9);
      }
      append_bits(packed, used, 257, 9);
    } else if (codec == TiffCodec::deflate) {
      std::uint32_t sum = 1, sum_of_sums = 0;
      for (const unsigned char byte : raw) {
        sum = (sum + byte) % 65521;
        sum_of_sums = (sum_of_sums + sum) % 65521;
      }
      packed = "\x78\x01\x01" + TiffWriter().number(~raw.size() << 16 | raw.size(), 4) + raw +
               TiffWriter(std::endian::big).number(sum_of_sums << 16 | sum, 4);
    }
    return packed.empty() ? raw : packed;
  }

  void add_directory(const std::map<int, std::vector<Index>>& tags,
                     const std::map<int, std::string>& texts) {
    std::map<int, std::string> entries;
    const auto add_entry = [&](int id, int type, std::size_t count, std::string values) {
      if (std::ssize(values) > word_) values = number(append(values), word_);
      values.resize(word_);
      entries[id] = number(id, 2) + number(type, 2) + number(count, word_) + values;
    };
    for (const auto& [id, values] : tags) {
      const bool is_long = std::ranges::max(values) > UINT16_MAX;
      std::string packed;
      for (const Index value : values) packed += number(value, is_long ? 4 : 2);
      add_entry(id, is_long ? 4 : 3, values.size(), packed);
    }
    for (const auto& [id, text] : texts) {
      if (!text.empty()) add_entry(id, 2, text.size() + 1, text + '\0');
    }
    std::string directory = number(entries.size(), word_ == 8 ? 8 : 2);
    for (const auto& entry : entries) directory += entry.second;
    const Index offset = append(directory + number(0, word_));
    file_.replace(link_, word_, number(offset, word_));
    link_ = file_.size() - word_;
  }

  std::endian order_;
  Index word_;
  std::string file_;
  std::size_t link_;  ///< The offset of the next directory goes here.
};

inline std::string tiff_of(const TiffPage& page) {
  return TiffWriter().add(page).bytes();
}

}  // namespace damascene::test
