#include "read_mask.hpp"

#include <fmt/format.h>

#include "core/bands.hpp"
#include "input/plausibility.hpp"
#include "io/files.hpp"
#include "io/read_map.hpp"

namespace damascene::detail {
namespace {

StoredImage mask_picture(const std::filesystem::path& path, const RasterFile& image) {
  const SizeCheck check = size_check(path, "the mask is", image.size());
  if (lower_case_extension(path) == ".npy") {
    MapSamples array = read_npy(path, NpyTypes::any_numbers, check);
    StoredImage picture{.maximum = array.maximum, .nan_is_nodata = true};
    picture.samples = as_image<const double>(keep(std::move(array.samples), picture.owners));
    return picture;
  }
  const RasterFile file(path);
  if (const Index pages = file.header().pages; pages > 1 && pages != image.header().pages) {
    throw_file_error(path, fmt::format("the mask has {} pages, but the image has {}", pages,
                                       image.header().pages));
  }
  if (file.format().is_lossy)
    throw_file_error(path, "a JPEG smears a mask's black; save it as PNG");
  check(file.size());
  const Index page = file.header().pages > 1 ? image.header().page : 1;
  StoredImage picture = (page == 1 ? file : RasterFile(file.source(), page)).decode(INT64_MAX);
  check(picture.size());
  if (picture.alpha != Alpha::none) picture.alpha = Alpha::mask;
  return picture;
}

}  // namespace

Array<std::uint8_t, 2> read_mask(const std::filesystem::path& path, const RasterFile& image) {
  try {
    return mask_in(mask_picture(path, image));
  } catch (const InvalidArgument& error) {
    throw_file_error(path, error.what());
  }
}

}  // namespace damascene::detail
