#include <algorithm>
#include <csetjmp>
#include <cstdio>

#include <fmt/format.h>
// These two need the headers above, and each other in this order.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "decoders/metadata.hpp"
#include "io/files.hpp"
#include "io/georeference.hpp"

namespace damascene::detail {
namespace {

/// A `JpegReader` has read a JPEG's header. It tells libjpeg's warnings of damage from the others.
class JpegReader {
 public:
  explicit JpegReader(const FileSource& source) : source_(source), bytes_(source.whole()) {
    info.err = jpeg_std_error(&errors_);
    info.client_data = this;
    errors_.error_exit = [](j_common_ptr common) { of(common).stop(); };
    errors_.emit_message = [](j_common_ptr common, int level) {
      if (level < 0 && of(common).warns_of_damage()) of(common).stop();
    };
    run([&] {
      jpeg_create_decompress(&info);
      jpeg_mem_src(&info, reinterpret_cast<const unsigned char*>(bytes_->data()), bytes_->size());
      for (const int exif_or_profile : {JPEG_APP0 + 1, JPEG_APP0 + 2})
        jpeg_save_markers(&info, exif_or_profile, UINT16_MAX);
      jpeg_read_header(&info, TRUE);
    });
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;

  /// libjpeg leaves `work` by a jump, so that must hold nothing with a destructor.
  template <class Work>
  void run(const Work& work) {
    if (setjmp(jump_) != 0) fail();
    work();
  }

  /// A file may lack its end marker, as long as no pixel needs more data.
  void require_all_scans() const {
    if (!has_ended_) return;
    bool is_whole = info.arith_code == FALSE &&
                    (info.progressive_mode != FALSE || info.comps_in_scan == info.num_components);
    for (int component = 0; component < info.num_components && info.coef_bits != nullptr;
         ++component)
      is_whole &= std::ranges::count(info.coef_bits[component], 0) == DCTSIZE2;
    if (!is_whole) source_.fail("the JPEG is cut off before its end");
  }

  jpeg_decompress_struct info{};

 private:
  static JpegReader& of(j_common_ptr common) {
    return *static_cast<JpegReader*>(common->client_data);
  }

  [[noreturn]] void stop() {
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info), message_.data());
    std::longjmp(jump_, 1);
  }

  /// Writers pad with one value or with a few stray bytes. More compressed data is left over where
  /// the decoder has lost its way, and it has taken a run for pixels if that began much earlier.
  bool is_padding(std::size_t count) const {
    constexpr std::size_t stray_bytes = 4, read_ahead = 32;
    if (has_ended_) return false;
    const std::string_view before(bytes_->data(), bytes_->size() - info.src->bytes_in_buffer);
    const std::string_view left_over =
        before.substr(before.size() - std::min(count, before.size()));
    const std::size_t run = before.size() - (before.find_last_not_of(before.back()) + 1);
    const auto is_text = [](unsigned char letter) { return letter < 128; };
    return run <= count + read_ahead &&
           (count <= stray_bytes || run >= count || std::ranges::all_of(left_over, is_text));
  }

  bool warns_of_damage() {
    switch (errors_.msg_code) {
      case JWRN_JPEG_EOF:
        has_ended_ = true;
        return false;
      case JWRN_EXTRANEOUS_DATA:
        return info.input_scan_number > 0 && !is_padding(errors_.msg_parm.i[0]);
      case JWRN_ADOBE_XFORM:
      case JWRN_BOGUS_ICC:
      case JWRN_JFIF_MAJOR:
      case JWRN_NOT_SEQUENTIAL:
        return false;
      default:
        return true;
    }
  }

  [[noreturn]] void fail() const {
    constexpr int jpeg_ls = 0xf7;
    const int code = errors_.msg_code, detail = errors_.msg_parm.i[0];
    const auto refuse = [&](const std::string& kind) {
      source_.fail(fmt::format("the format is {}; save the image as PNG or TIFF", kind));
    };
    if (code == JERR_BAD_PRECISION) refuse(fmt::format("{}-bit JPEG", detail));
    if (code == JERR_SOF_UNSUPPORTED)
      refuse(detail % 4 == 3 ? "lossless JPEG" : "hierarchical JPEG");
    if (code == JERR_UNKNOWN_MARKER && detail == jpeg_ls) refuse("JPEG-LS");
    if (code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    source_.fail(has_ended_ ? "the JPEG is cut off before its end"
                            : fmt::format("the JPEG is damaged: {}", message_.data()));
  }

  const FileSource& source_;
  std::shared_ptr<const std::string> bytes_;
  jpeg_error_mgr errors_{};
  std::jmp_buf jump_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
  bool has_ended_ = false;
  std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner_{
      &info, jpeg_destroy_decompress};
};

/// GDAL appends a compressed mask band after the end marker, and then the offset of that band.
bool has_appended_mask(std::string_view jpeg) {
  const std::size_t offset = number_at<std::uint32_t>(jpeg, jpeg.size() - 4);
  return offset >= 2 && offset < jpeg.size() && jpeg.substr(offset - 2, 3) == "\xff\xd9\x78";
}

}  // namespace

Header jpeg_header(const FileSource& source, Index /*page*/) {
  JpegReader reader(source);
  jpeg_decompress_struct& info = reader.info;
  if (info.num_components != 1 && info.num_components != 3 && info.num_components != 4)
    source.fail(
        fmt::format("the JPEG has {} channels; save it as gray or RGB", info.num_components));
  Header header{{info.image_height, info.image_width},
                BandRoles::of_picture(std::min(info.num_components, 3))};
  for (jpeg_saved_marker_ptr marker = info.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (header.orientation == 1 && data.starts_with("Exif"))
      header.orientation = exif_orientation(data);
  }
  JOCTET* profile = nullptr;
  unsigned length = 0;
  reader.run([&] { jpeg_read_icc_profile(&info, &profile, &length); });
  const std::unique_ptr<JOCTET, decltype(&std::free)> owner(profile, std::free);
  header.colour_profile.assign(profile, profile + length);
  return header;
}

Decoded decode_jpeg(const FileSource& source, const Header& header, Chosen /*bands*/) {
  JpegReader reader(source);
  jpeg_decompress_struct& info = reader.info;
  Decoded decoded;
  const View<std::uint8_t, 3> pixels =
      decoded.allocate<std::uint8_t>(header.size, info.num_components);
  reader.run([&] {
    jpeg_start_decompress(&info);
    while (info.output_scanline < info.output_height) {
      JSAMPROW row = pixels[info.output_scanline].data();
      jpeg_read_scanlines(&info, &row, 1);
    }
    // What lies between the last pixel and the next marker tells whether the decoder kept its way.
    jpeg_consume_input(&info);
  });
  reader.require_all_scans();
  // Adobe stores inks inverted, so each is a fraction of the light that black lets through.
  for (Index at = 0; info.num_components == 4 && at < pixels.size(); at += 4) {
    for (std::uint8_t& ink : std::span(pixels.data() + at, 3))
      ink = static_cast<std::uint8_t>((ink * pixels.data()[at + 3] + 127) / 255);
  }
  if (!has_appended_mask(*source.whole())) return decoded;
  if constexpr (has_gdal) {
    decoded.mask = keep(gdal::read_jpeg_mask(source), decoded.owners);
    return decoded;
  }
  source.fail(std::string("a JPEG with a mask band is read through ") + gdal_is_missing);
}

}  // namespace damascene::detail
