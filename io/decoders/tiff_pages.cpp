#include "decoders/tiff_pages.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "decoders/metadata.hpp"

namespace damascene::detail {
namespace {

using TiffPages = std::vector<TiffPage>;

[[noreturn]] void refuse_lost_planes(const FileSource& source, Index described, Index found) {
  source.fail(fmt::format("the TIFF is cut off or damaged: it describes {} planes, and holds {}",
                          described, found));
}

void require_pixels_in_file(const TiffFile& tiff) {
  TIFF* handle = tiff.get();
  const std::uint32_t blocks =
      TIFFIsTiled(handle) != 0 ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle);
  // The last block's length is often overstated, so only its decoder can tell whether it is whole.
  for (std::uint32_t block = 0; block < blocks; ++block) {
    if (TIFFGetStrileByteCount(handle, block) > 0 &&
        TIFFGetStrileOffset(handle, block) >= static_cast<std::uint64_t>(tiff.source().size()))
      tiff.source().fail("the TIFF is cut off before its end");
  }
}

/// Returns a page for each directory that holds an image.
TiffPages list_directories(TiffFile& tiff) {
  const auto first = static_cast<Index>(TIFFCurrentDirOffset(tiff.get()));
  TiffPages pages;
  do {
    const auto kind = tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE);
    const auto offset = static_cast<Index>(TIFFCurrentDirOffset(tiff.get()));
    if ((kind & FILETYPE_REDUCEDIMAGE) != 0) continue;
    require_pixels_in_file(tiff);
    if ((kind & FILETYPE_MASK) == 0) {
      pages.push_back({{{offset}}});
    } else if (!pages.empty()) {
      pages.back().mask_band = offset;
    }
  } while (tiff.advance());
  // A file of overviews has nothing better to give.
  return pages.empty() ? TiffPages{{{{first}}}} : pages;
}

Index imagej_number(std::string_view description, std::string_view key) {
  const std::size_t at = description.find(fmt::format("\n{}=", key));
  if (at == std::string_view::npos) return 1;
  const std::string digits(description.substr(at + key.size() + 2, 9));
  return std::max<Index>(std::atoll(digits.c_str()), 1);
}

/// ImageJ stores each position's channels one after the other.
TiffPages imagej_pages(const FileSource& source, std::string_view description, bool is_colour,
                       TiffPages listed) {
  const Index images = imagej_number(description, "images");
  // tifffile calls any stack's planes channels by default. ImageJ can show only seven together.
  const Index declared = imagej_number(description, "channels");
  const bool is_plain_stack = declared == images && declared > 7 &&
                              description.find("\nmode=grayscale") != std::string_view::npos;
  const Index channels = is_colour || is_plain_stack ? 1 : declared;
  if (listed.size() == 1 && images > 1) {
    const Index directory = listed[0].planes[0].directory;
    const TiffFile tiff(source, directory);
    const auto bytes = static_cast<Index>(TIFFScanlineSize64(tiff.get())) * tiff.size()[0];
    const bool is_raw = tiff.field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
                        TIFFIsTiled(tiff.get()) == 0 && bytes > 0;
    const Index held =
        is_raw ? (source.size() - static_cast<Index>(TIFFGetStrileOffset(tiff.get(), 0))) / bytes
               : 1;
    // A program that saves one plane of a stack often keeps the stack's description.
    if (held < 2) return listed;
    if (held < images) refuse_lost_planes(source, images, held);
    for (Index plane = 1; plane < images; ++plane) listed.push_back({{{directory, plane}}});
  }
  if (std::ssize(listed) < images) refuse_lost_planes(source, images, std::ssize(listed));
  if (channels == 1 || std::ssize(listed) % channels != 0) return listed;
  TiffPages pages(listed.size() / channels);
  for (std::size_t plane = 0; plane < listed.size(); ++plane)
    pages[plane / channels].planes.push_back(listed[plane].planes[0]);
  return pages;
}

/// An `OmeImage` numbers the planes of one of OME's images, in the order that it declares.
class OmeImage {
 public:
  OmeImage(const XmlElement& pixels, Index samples_per_plane)
      : order_(pixels.attribute("DimensionOrder")) {
    order_ = std::ranges::is_permutation(order_, std::string_view("XYCZT")) ? order_ : "XYCZT";
    std::erase_if(order_, [](char axis) { return axis == 'X' || axis == 'Y'; });
    for (const char axis : order_) {
      const Index size = pixels.number(std::string("Size") + axis, 1);
      sizes_[axis] = std::clamp<Index>(size / (axis == 'C' ? samples_per_plane : 1), 1, 1 << 20);
    }
  }

  Index planes() const { return stride_of('\0'); }
  Index channel_of(Index plane) const { return plane / stride_of('C') % sizes_.at('C'); }
  /// Returns the number of the first channel's plane at the same position.
  Index position_of(Index plane) const { return plane - channel_of(plane) * stride_of('C'); }
  Index first_plane_of(const XmlElement& data) const {
    Index plane = 0;
    for (const char axis : order_)
      plane += std::clamp<Index>(data.number(std::string("First") + axis, 0), 0, 1 << 20) *
               stride_of(axis);
    return plane;
  }

 private:
  Index stride_of(char wanted) const {
    Index stride = 1;
    for (const char axis : order_.substr(0, order_.find(wanted))) stride *= sizes_.at(axis);
    return stride;
  }

  std::string order_;
  std::map<char, Index> sizes_;
};

/// Takes only the planes that lie in this file, since a set may have one file for each.
TiffPages ome_pages(const FileSource& source, std::string_view description,
                    const TiffPages& listed) {
  const std::vector<XmlElement> elements = xml_elements(description);
  const Index directories = std::ssize(listed);
  const Index samples =
      TiffFile(source, listed[0].planes[0].directory).field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  std::optional<OmeImage> image;
  Index images = 0;
  // The keys are the image and the position, and then the channel.
  std::map<std::pair<Index, Index>, std::map<Index, TiffPlane>> found;
  std::vector<bool> is_taken(directories);
  for (auto element = elements.begin(); element != elements.end(); ++element) {
    if (element->name == "Pixels") {
      image.emplace(*element, std::max<Index>(samples, 1));
      ++images;
    }
    if (element->name != "TiffData" || !image) continue;
    const auto next = element + 1;
    if (next != elements.end() && next->name == "UUID" &&
        !(elements[0].attribute("UUID").empty()
              ? next->attribute("FileName") == source.path().filename()
              : next->text.starts_with(elements[0].attribute("UUID"))))
      continue;
    const Index first = std::max<Index>(element->number("IFD", 0), 0);
    const Index count =
        element->number("PlaneCount", element->attributes.contains("IFD") ? 1 : image->planes());
    // A program that saves one plane of a stack often keeps the stack's description.
    if (first + count > directories && directories == 1) return listed;
    if (first + count > directories) refuse_lost_planes(source, first + count, directories);
    for (Index i = 0; i < count && !is_taken[first + i]; ++i) {
      const Index plane = image->first_plane_of(*element) + i;
      found[{images, samples >= 3 ? plane : image->position_of(plane)}][image->channel_of(plane)] =
          listed[first + i].planes[0];
      is_taken[first + i] = true;
    }
  }
  TiffPages pages;
  for (const auto& [position, channels] : found) {
    TiffPage& page = pages.emplace_back();
    for (const auto& [channel, plane] : channels) page.planes.push_back(plane);
  }
  for (Index directory = 0; directory < directories; ++directory) {
    if (!is_taken[directory]) pages.push_back(listed[directory]);
  }
  return pages;
}

TiffPages find_pages(const FileSource& source) {
  TiffFile tiff(source);
  if ((tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0 &&
      tiff.has(TIFFTAG_SUBIFD))
    source.fail("the format is a camera's raw image; develop it, and save it as PNG or TIFF");
  const std::string description(tiff.text(TIFFTAG_IMAGEDESCRIPTION));
  if (description.starts_with(R"({"shape":)") &&
      description.find(R"("truncated": true)") != std::string::npos)
    source.fail("the TIFF holds a stack in one directory; save it without tifffile's truncate");
  // An RGB plane is a picture of its own, even if the description calls it a channel.
  const bool is_colour = tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) >= 3;
  TiffPages listed = list_directories(tiff);
  if (description.starts_with("ImageJ="))
    return imagej_pages(source, description, is_colour, std::move(listed));
  const bool is_ome = description.find("openmicroscopy.org/Schemas/OME") != std::string::npos;
  return is_ome ? ome_pages(source, description, listed) : listed;
}

}  // namespace

std::shared_ptr<const std::vector<TiffPage>> tiff_pages(const FileSource& source) {
  return source.remembered<TiffPages>("", [&] { return find_pages(source); });
}

}  // namespace damascene::detail
