#include <webp/decode.h>
#include <webp/demux.h>

#include "decoders/metadata.hpp"

namespace damascene::detail {
namespace {

WebPData webp_data(const std::string& bytes) {
  return {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()};
}

std::string webp_chunk(const WebPDemuxer* file, const char* name) {
  WebPChunkIterator found;
  if (WebPDemuxGetChunk(file, name, 1, &found) == 0) return {};
  return {found.chunk.bytes, found.chunk.bytes + found.chunk.size};
}

}  // namespace

Header webp_header(const FileSource& source, Index /*page*/) {
  const auto bytes = source.whole();
  const WebPData data = webp_data(*bytes);
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(data.bytes, data.size, &features) != VP8_STATUS_OK)
    source.fail("the WebP is cut off or damaged");
  if (features.has_animation != 0)
    source.fail("the format is animated WebP; save its frames as a TIFF stack or as single files");
  Header header{{features.height, features.width},
                BandRoles::of_picture(features.has_alpha != 0 ? 4 : 3)};
  header.is_lossy = features.format == 1;
  WebPDemuxState state{};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> file(
      WebPDemuxPartial(&data, &state), WebPDemuxDelete);
  header.orientation = exif_orientation(webp_chunk(file.get(), "EXIF"));
  header.colour_profile = webp_chunk(file.get(), "ICCP");
  return header;
}

Decoded decode_webp(const FileSource& source, const Header& header, Chosen /*bands*/) {
  const auto bytes = source.whole();
  const WebPData data = webp_data(*bytes);
  Decoded decoded;
  const View<std::uint8_t, 3> pixels =
      decoded.allocate<std::uint8_t>(header.size, header.bands.count);
  const auto decode = header.bands.count == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  if (decode(data.bytes, data.size, pixels.data(), pixels.size(),
             static_cast<int>(pixels.stride(0))) == nullptr)
    source.fail("the WebP is cut off or damaged");
  return decoded;
}

}  // namespace damascene::detail
