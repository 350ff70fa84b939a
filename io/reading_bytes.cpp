// What reading a photograph takes is judged from its header, before any of it is taken.
#include "core/workspace.hpp"
#include "io/photo.hpp"
#include "raster_file.hpp"

namespace damascene::detail {

ReadingBytes reading_bytes(const FileSource& source, const RasterOptions& options, Form form) {
  const RasterFile file(source, options.page.value_or(1));
  const Header& header = file.header();
  const Shape<2> size = file.size();
  require_within_limit(source.path(), size, options.max_pixels);
  const std::vector<int>& named =
      options.bands.empty() && options.model ? options.model->bands : options.bands;
  const Index all = header.palette.empty() ? header.bands.count : 5;
  const Index bands = options.all_bands ? all
                      : !named.empty()  ? std::ssize(named)
                      : all > 1         ? 3
                                        : 1;
  const Index alpha = header.bands.alpha ? 1 : 0, sample = header.sample_bytes;
  const bool is_jpeg = file.format().read_header == jpeg_header;
  // A float may be NaN.
  const bool may_hide = alpha > 0 || header.nodata || sample >= 4 || !options.mask.empty() ||
                        header.has_mask_band || file.sidecar(".msk");
  const bool stays_bytes = form == Form::bytes_if_plain && sample == 1 && !may_hide &&
                           !options.range && header.colour_profile.empty() &&
                           header.transfer_curve.empty();
  const Index stored = form == Form::floats_and_stored ? all : 0;
  const Index held = (bands + alpha) * sample + (may_hide ? 4 : 0) +
                     Index{sizeof(float)} * ((stays_bytes ? 0 : bands) + stored);
  // All bands are decoded and then rearranged. A progressive JPEG keeps two bytes for each sample,
  // and other libraries a whole strip or picture of their own.
  const Index decoding = all * (sample + (is_jpeg ? 2 : sample)) + (options.mask.empty() ? 0 : 16);
  const auto plane = plane_bytes<std::uint8_t>(size);
  return {.size = size,
          .bands = bands,
          .may_hide_pixels = may_hide,
          .held = held * plane,
          .peak = (held + decoding) * plane + source.size() / header.pages};
}

}  // namespace damascene::detail
