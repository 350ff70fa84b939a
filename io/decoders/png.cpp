#include <png.h>

#include <charconv>
#include <cstring>

#include <fmt/format.h>

#include "decoders/metadata.hpp"
#include "input/transfer_curve.hpp"

namespace damascene::detail {
namespace {

/// A `PngReader` keeps libpng's error, and drops its warnings, none of which concerns the pixels.
class PngReader {
 public:
  explicit PngReader(const FileSource& source)
      : png(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, stop,
                                   [](png_structp /*png*/, png_const_charp /*warning*/) {})),
        info(png_create_info_struct(png)),
        source_(source),
        bytes_(source.whole()),
        rest_(*bytes_) {
    if (info == nullptr) throw std::bad_alloc();
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_read_fn(png, this, [](png_structp own, png_bytep bytes, std::size_t count) {
      std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(own))->rest_;
      if (count > rest.size()) png_error(own, "the file ends too soon");
      std::memcpy(bytes, rest.data(), count);
      rest.remove_prefix(count);
    });
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }

  /// libpng leaves `work` by a jump, so that must hold nothing with a destructor.
  template <class Work>
  bool attempt(const Work& work) {
    if (setjmp(png_jmpbuf(png)) != 0) return false;
    work();
    return true;
  }

  template <class Work>
  void run(const Work& work) {
    if (!attempt(work)) source_.fail(fmt::format("the PNG is cut off or damaged: {}", error_));
  }

  png_structp png;
  png_infop info;

 private:
  static void stop(png_structp own, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(own))->error_ = message;
    png_longjmp(own, 1);
  }

  const FileSource& source_;
  std::shared_ptr<const std::string> bytes_;
  std::string_view rest_;
  std::string error_;
};

std::vector<Rgba> png_palette(const PngReader& reader) {
  png_colorp colours = nullptr;
  png_bytep alphas = nullptr;
  int count = 0, alpha_count = 0;
  png_get_PLTE(reader.png, reader.info, &colours, &count);
  png_get_tRNS(reader.png, reader.info, &alphas, &alpha_count, nullptr);
  std::vector<Rgba> palette(count);
  for (int index = 0; index < count; ++index) {
    palette[index] = {colours[index].red, colours[index].green, colours[index].blue,
                      index < alpha_count ? alphas[index] : png_byte{UINT8_MAX}};
  }
  return palette;
}

/// Returns the data of a chunk that libpng was told to keep.
std::span<const png_byte> kept_chunk(const PngReader& reader, std::string_view name) {
  png_unknown_chunkp chunks = nullptr;
  const int count = png_get_unknown_chunks(reader.png, reader.info, &chunks);
  for (const png_unknown_chunk& chunk : std::span(chunks, count)) {
    if (name == reinterpret_cast<const char*>(chunk.name)) return {chunk.data, chunk.size};
  }
  return {};
}

/// The standard ranks the chunks that describe the encoding in this order.
void read_encoding(const PngReader& reader, Header& header) {
  constexpr png_byte linear = 8;
  png_charp name = nullptr;
  png_bytep profile = nullptr;
  png_uint_32 length = 0;
  int compression = 0;
  double gamma = 0;
  if (const auto codes = kept_chunk(reader, "cICP"); codes.size() > 1) {
    if (codes[1] == linear) header.transfer_curve = curve_of_gamma(1);
  } else if (png_get_iCCP(reader.png, reader.info, &name, &compression, &profile, &length) != 0) {
    header.colour_profile.assign(profile, profile + length);
  } else if (png_get_valid(reader.png, reader.info, PNG_INFO_sRGB) == 0 &&
             png_get_gAMA(reader.png, reader.info, &gamma) != 0) {
    header.transfer_curve = curve_of_gamma(gamma);
  }
}

/// The annotator's label images name the value that nobody labelled in a text.
void read_unlabelled_value(const PngReader& reader, Header& header) {
  png_textp texts = nullptr;
  const int count = png_get_text(reader.png, reader.info, &texts, nullptr);
  for (const png_text& text : std::span(texts, count)) {
    const std::string_view digits = text.text != nullptr ? text.text : "";
    std::uint16_t value = 0;
    if (text.key != std::string_view("Unlabelled") ||
        std::from_chars(digits.begin(), digits.end(), value).ec != std::errc())
      continue;
    header.nodata = value;
    header.holds_labels = true;
  }
}

}  // namespace

Header png_header(const FileSource& source, Index /*page*/) {
  PngReader reader(source);
  png_structp png = reader.png;
  png_infop info = reader.info;
  const auto names = [](const char* list) { return reinterpret_cast<png_const_bytep>(list); };
  // EXIF data may follow the pixels, which are passed over unread as if they were unknown.
  reader.run([&] {
    for (const char* name : {"acTL", "cICP", "eXIf"})
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, names(name), 1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_IF_SAFE, names("IDAT"), 1);
    png_set_read_user_chunk_fn(png, nullptr, [](png_structp /*png*/, png_unknown_chunkp chunk) {
      return std::memcmp(chunk->name, "IDAT", 4) == 0 ? 1 : 0;
    });
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_DEFAULT);
    png_read_info(png, info);
  });
  reader.attempt([&] { png_read_end(png, info); });
  if (const auto frames = kept_chunk(reader, "acTL");
      frames.size() >= 4 && png_get_uint_32(frames.data()) > 1)
    source.fail("the format is animated PNG; save its frames as a TIFF stack or as single files");

  const int kind = png_get_color_type(png, info);
  const bool has_transparent_value = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  const int channels = kind == PNG_COLOR_TYPE_GRAY ? 1 : (kind & PNG_COLOR_MASK_ALPHA) != 0 ? 4 : 3;
  Header header{{png_get_image_height(png, info), png_get_image_width(png, info)},
                BandRoles::of_picture(channels + (has_transparent_value && channels < 4 ? 1 : 0))};
  if (png_get_bit_depth(png, info) == 16) header.sample_bytes = 2;
  if (kind == PNG_COLOR_TYPE_PALETTE) header.palette = png_palette(reader);
  if (const auto exif = kept_chunk(reader, "eXIf"); !exif.empty())
    header.orientation =
        exif_orientation({reinterpret_cast<const char*>(exif.data()), exif.size()});
  read_encoding(reader, header);
  read_unlabelled_value(reader, header);
  return header;
}

Decoded decode_png(const FileSource& source, const Header& header, Chosen /*bands*/) {
  PngReader reader(source);
  png_structp png = reader.png;
  png_infop info = reader.info;
  int passes = 1;
  reader.run([&] {
    png_read_info(png, info);
    header.palette.empty() ? png_set_expand(png) : png_set_packing(png);
    if (header.palette.empty() && header.bands.count == 4) png_set_gray_to_rgb(png);
    png_set_swap(png);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });
  Decoded decoded{.bands = header.palette.empty() ? Decoded::Bands::all : Decoded::Bands::indices};
  const int channels = png_get_channels(png, info);
  auto* first = png_get_bit_depth(png, info) == 16
                    ? reinterpret_cast<png_bytep>(
                          decoded.allocate<std::uint16_t>(header.size, channels).data())
                    : decoded.allocate<std::uint8_t>(header.size, channels).data();
  reader.run([&] {
    for (Index row = 0; row < passes * header.size[0]; ++row)
      png_read_row(png, first + row % header.size[0] * png_get_rowbytes(png, info), nullptr);
  });
  return decoded;
}

}  // namespace damascene::detail
