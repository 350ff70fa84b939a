#include "decoders/tiff_file.hpp"

#include <fmt/format.h>

#include <damascene/error.hpp>

namespace damascene::detail {
namespace {

std::string message_of(const char* format, va_list arguments) {
  std::array<char, 300> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  return text.data();
}

bool contains(std::string_view text, std::string_view words) {
  return text.find(words) != std::string_view::npos;
}

/// The codecs for JPEG, faxes and PackBits only warn where they have lost their way.
bool tells_of_damage(const std::string& warning) {
  constexpr int usual_padding = 16;
  if (contains(warning, "extraneous bytes"))
    return std::atoi(&warning[warning.find(':') + 1]) > usual_padding;
  return contains(warning, "Corrupt JPEG") || contains(warning, "Premature") ||
         contains(warning, "Line length mismatch") || contains(warning, "Discarding");
}

}  // namespace

TiffFile::TiffFile(const FileSource& source, std::optional<Index> directory) : source_(source) {
  const auto on_error = [](TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                           va_list arguments) {
    std::string& error = static_cast<TiffFile*>(self)->error_;
    if (error.empty()) error = message_of(format, arguments);
    // Some messages begin with the file's name, which is empty here.
    if (error.starts_with(": ")) error.erase(0, 2);
    return 1;
  };
  const auto on_warning = [](TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                             va_list arguments) {
    auto& file = *static_cast<TiffFile*>(self);
    const std::string warning = message_of(format, arguments);
    file.has_loop_ |= contains(warning, "looping");
    // libtiff would go on, and take the indices for grays.
    file.lacks_palette_ |= contains(warning, R"(IO error during reading of "ColorMap")");
    if (file.error_.empty() && tells_of_damage(warning)) file.error_ = warning;
    return 1;
  };
  const auto read = [](thandle_t self, void* bytes, tmsize_t count) -> tmsize_t {
    auto& file = *static_cast<TiffFile*>(self);
    try {
      const Index got = file.source_.read_into(bytes, file.position_, count);
      file.position_ += got;
      return got;
    } catch (const FileError& error) {
      file.error_ = error.what();
      return -1;
    }
  };
  const auto seek = [](thandle_t self, toff_t offset, int whence) -> toff_t {
    auto& file = *static_cast<TiffFile*>(self);
    offset += whence == SEEK_CUR ? file.position_ : whence == SEEK_END ? file.source_.size() : 0;
    file.position_ = static_cast<Index>(offset);
    return offset;
  };
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  // With "h", libtiff passes over the first directory, whose description may be long.
  handle_.reset(TIFFClientOpenExt(
      "", directory ? "rhm" : "rm", this, read,
      [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek, [](thandle_t) { return 0; },
      [](thandle_t self) -> toff_t { return static_cast<TiffFile*>(self)->source_.size(); },
      nullptr, nullptr, options.get()));
  if (!handle_ || (directory && TIFFSetSubDirectory(get(), *directory) == 0)) check(false);
  if (lacks_palette_) source_.fail("the TIFF is cut off or damaged: its palette is missing");
}

std::pair<const void*, std::size_t> TiffFile::raw_list(std::uint32_t tag, int value_bytes) const {
  const TIFFField* field = TIFFFindField(get(), tag, TIFF_ANY);
  if (field == nullptr || (value_bytes > 0 && TIFFFieldSetGetSize(field) != value_bytes &&
                           TIFFDataWidth(TIFFFieldDataType(field)) != value_bytes))
    return {};
  // How a list is passed depends on who has told libtiff of its tag, such as GDAL.
  const void* first = nullptr;
  std::uint16_t short_count = 0;
  std::uint32_t count = 0;
  if (TIFFFieldPassCount(field) == 0) {
    if (TIFFFieldDataType(field) == TIFF_ASCII && TIFFGetField(get(), tag, &first) != 0)
      return {first, std::strlen(static_cast<const char*>(first))};
  } else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    TIFFGetField(get(), tag, &count, &first);
  } else {
    TIFFGetField(get(), tag, &short_count, &first);
  }
  return {first, first == nullptr ? 0 : count + short_count};
}

std::string_view TiffFile::text(std::uint32_t tag) const {
  const std::span<const char> letters = list<char>(tag);
  const std::string_view text(letters.data(), letters.size());
  return text.substr(0, text.find('\0'));
}

Shape<2> TiffFile::size() const {
  return {field<std::uint32_t>(TIFFTAG_IMAGELENGTH), field<std::uint32_t>(TIFFTAG_IMAGEWIDTH)};
}

bool TiffFile::advance() {
  if (TIFFLastDirectory(get()) != 0) return false;
  error_.clear();
  if (TIFFReadDirectory(get()) != 0) return true;
  if (!has_loop_)
    source_.fail(fmt::format("the TIFF is cut off or damaged, and pages are lost: {}", error_));
  return false;
}

void TiffFile::check(bool succeeded) const {
  if (!succeeded || !error_.empty())
    source_.fail(
        fmt::format("the TIFF is cut off or damaged{}{}", error_.empty() ? "" : ": ", error_));
}

}  // namespace damascene::detail
