#pragma once
#include <tiffio.h>

#include "decoders/decoder.hpp"

namespace damascene::detail {

/// A `TiffFile` is libtiff's handle on a source, which must outlive it. It keeps libtiff's messages
/// to itself.
class TiffFile {
 public:
  /// Reads the directory at this offset, or else the first.
  /// @throws FileError if that cannot be read.
  explicit TiffFile(const FileSource& source, std::optional<Index> directory = {});
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  TIFF* get() const { return handle_.get(); }
  const FileSource& source() const { return source_; }

  /// Returns the tag's value or its default. `T` must be the type that libtiff gives it.
  template <class T>
  T field(std::uint32_t tag, T otherwise = {}) const {
    TIFFGetFieldDefaulted(get(), tag, &otherwise);
    return otherwise;
  }
  /// Returns a list, also that of a tag that libtiff does not know.
  template <class T>
  std::span<const T> list(std::uint32_t tag) const {
    const auto [first, count] = raw_list(tag, sizeof(T));
    return {static_cast<const T*>(first), count};
  }
  std::string_view text(std::uint32_t tag) const;
  bool has(std::uint32_t tag) const { return raw_list(tag, 0).second > 0; }
  Shape<2> size() const;

  /// Goes to the next directory, and returns false if there is none.
  /// @throws FileError if there should be one.
  bool advance();
  /// Says that what follows reads pixels, so that a warning may be a sign of damage.
  void begin_decoding() { error_.clear(); }
  /// @throws FileError with libtiff's message, unless all went well since then.
  void check(bool succeeded) const;

 private:
  std::pair<const void*, std::size_t> raw_list(std::uint32_t tag, int value_bytes) const;

  const FileSource& source_;
  Index position_ = 0;
  std::string error_;
  bool has_loop_ = false, lacks_palette_ = false;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

}  // namespace damascene::detail
