// Neither GDAL nor OpenCV tells a TIFF's orientation, or the codec that it lacks, so these are read
// from the file's directories. EXIF data has the same form.
#pragma once
#include <map>
#include <optional>
#include <vector>

#include "file_source.hpp"

namespace damascene::detail {

enum class TiffTag {
  subfile_type = 254,
  width = 256,
  height = 257,
  bits = 258,
  compression = 259,
  photometric = 262,
  description = 270,
  strip_offsets = 273,
  orientation = 274,
  samples = 277,
  strip_bytes = 279,
  planar = 284,
  colour_map = 320,
  tile_offsets = 324,
  tile_bytes = 325,
  subdirectories = 330,
  extra_samples = 338,
  sample_format = 339,
  depth = 32997,
  tie_points = 33922,
  nodata = 42113,
  camera_model = 50844,  ///< The tag holds a satellite's rational polynomial coefficients.
};

enum class Photometric { white_is_zero, black_is_zero, rgb, palette, mask, cmyk, ycbcr };
enum class ExtraSample { data, premultiplied_alpha, alpha };

class TiffDirectory {
 public:
  /// Reads the file's first directory. @throws FileError if it is cut off.
  explicit TiffDirectory(FileSource source);
  /// Returns the directory after this one. @throws FileError if it is cut off.
  std::optional<TiffDirectory> next() const;

  Index offset() const { return offset_; }
  bool has(TiffTag tag) const { return entries_.contains(tag); }
  std::vector<Index> numbers(TiffTag tag) const;
  Index number(TiffTag tag, Index otherwise) const;
  std::string text(TiffTag tag) const;
  /// Sets the tag's first value, if it has one, in a copy of the whole `file`.
  void overwrite(TiffTag tag, std::uint8_t value, std::string& file) const;

  bool is_overview() const { return (number(TiffTag::subfile_type, 0) & 1) != 0; }
  bool is_mask() const { return (number(TiffTag::subfile_type, 0) & 4) != 0; }
  Photometric photometric() const {
    return static_cast<Photometric>(number(TiffTag::photometric, 1));
  }
  /// Returns 1 to 8, as EXIF counts the ways to store a picture.
  int orientation() const;
  std::string codec() const;
  /// @throws FileError if some of the pixels would lie past the file's end.
  void require_whole() const;

 private:
  struct Entry {
    Index bytes;  ///< Each value takes this many bytes.
    Index count;
    Index offset;
  };

  void read_entries(Index offset);
  Index number_at(Index offset, Index bytes) const { return source_.number(offset, bytes, order_); }

  FileSource source_;
  std::endian order_;
  Index word_ = 4;  ///< An offset takes this many bytes, which are 8 in a BigTIFF.
  Index offset_ = 0;
  Index next_offset_ = 0;
  std::map<TiffTag, Entry> entries_;
};

}  // namespace damascene::detail
