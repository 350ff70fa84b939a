#include <csetjmp>
#include <cstdio>
#include <cstdlib>

// This needs the headers above.
// clang-format off
#include <jpeglib.h>
// clang-format on
#include <webp/encode.h>

#include "bitmap.hpp"

namespace damascene::detail {
namespace {

/// This lies on the heap, since locals that change after `setjmp` are lost in the jump.
struct JpegWriter {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  std::jmp_buf jump{};
  unsigned char* bytes = nullptr;
  unsigned long size = 0;

  ~JpegWriter() {
    jpeg_destroy_compress(&info);
    std::free(bytes);
  }
};

}  // namespace

std::string jpeg_of(const Bitmap& picture) {
  if (std::max(picture.height, picture.width) > JPEG_MAX_DIMENSION) return {};
  const auto writer = std::make_unique<JpegWriter>();
  jpeg_compress_struct& info = writer->info;
  info.err = jpeg_std_error(&writer->errors);
  info.client_data = writer.get();
  writer->errors.error_exit = [](j_common_ptr common) {
    std::longjmp(static_cast<JpegWriter*>(common->client_data)->jump, 1);
  };
  // Within its limits, only a lack of memory stops libjpeg.
  if (setjmp(writer->jump) != 0) {
    // It may have replaced the buffer without saying so.
    writer->bytes = nullptr;
    throw std::bad_alloc();
  }
  jpeg_create_compress(&info);
  jpeg_mem_dest(&info, &writer->bytes, &writer->size);
  info.image_height = picture.height;
  info.image_width = picture.width;
  info.input_components = picture.channels;
  info.in_color_space = picture.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, 95, TRUE);
  // Colours at half the resolution would smear contours of one pixel.
  info.comp_info[0].h_samp_factor = info.comp_info[0].v_samp_factor = 1;
  jpeg_start_compress(&info, TRUE);
  while (info.next_scanline < info.image_height) {
    JSAMPROW row = picture.data + info.next_scanline * picture.row_bytes();
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  return {reinterpret_cast<const char*>(writer->bytes), writer->size};
}

std::string lossless_webp_of(const Bitmap& picture) {
  if (std::max(picture.height, picture.width) > WEBP_MAX_DIMENSION) return {};
  // The format has no gray.
  const Array<std::uint8_t, 3> colours({picture.height, picture.width, 3});
  for (Index i = 0; i < colours.size(); ++i)
    colours.data()[i] = picture.data[picture.channels == 1 ? i / 3 : i];
  std::uint8_t* bytes = nullptr;
  const std::size_t size = WebPEncodeLosslessRGB(colours.data(), picture.width, picture.height,
                                                 3 * picture.width, &bytes);
  const std::unique_ptr<std::uint8_t, decltype(&WebPFree)> owner(bytes, WebPFree);
  if (size == 0) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace damascene::detail
