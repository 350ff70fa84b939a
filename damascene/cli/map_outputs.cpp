#include "damascene/cli/map_outputs.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/portable.hpp"
#include "damascene/cli/console.hpp"
#include "io/files.hpp"
#include "io/map_files.hpp"

namespace damascene::cli {
namespace {

template <class Enum>
Enum parse(const std::vector<std::string>& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

/// The default comes first.
std::vector<std::string> formats_for(MapKind kind) {
  if (kind == MapKind::oriented || kind == MapKind::eigenvectors) return {"npy", "tiff", "mat"};
  if (kind == MapKind::overlay) return {"png", "png16", "tiff"};
  return format_names();
}

/// The contours in yellow over the dimmed photograph.
Array<float, 3> draw_overlay(View<const float, 3> image, View<const float, 2> thin) {
  constexpr float ink[3] = {1, 0.9F, 0};
  constexpr float dimming = 0.6F;
  constexpr float opaque_strength = 0.4F;
  Array<float, 3> picture({image.shape(0), image.shape(1), 3});
  for (Index y = 0; y < image.shape(0); ++y) {
    for (Index x = 0; x < image.shape(1); ++x) {
      const float opacity = std::min(thin(y, x) / opaque_strength, 1.0F);
      for (Index channel = 0; channel < 3; ++channel) {
        picture(y, x, channel) =
            std::lerp(dimming * image(y, x, channel % image.shape(2)), ink[channel], opacity);
      }
    }
  }
  return picture;
}

}  // namespace

const std::vector<std::string>& map_names() {
  static const std::vector<std::string> names{"thin",     "soft",    "local",        "ucm",
                                              "oriented", "textons", "eigenvectors", "overlay"};
  return names;
}

const std::vector<std::string>& format_names() {
  static const std::vector<std::string> names{"pgm", "png", "png16", "tiff", "npy", "mat"};
  return names;
}

std::filesystem::path MapOutput::path_for(const std::filesystem::path& name) const {
  return detail::is_standard_stream(folder)
             ? folder
             : folder / (name.string() + detail::extension_of(format));
}

std::vector<MapOutput> plan_outputs(const std::vector<std::string>& maps, const std::string& format,
                                    const std::filesystem::path& folder) {
  const std::set<std::string> distinct(maps.begin(), maps.end());
  std::vector<MapOutput> outputs;
  for (const std::string& name : distinct) {
    const auto kind = parse<MapKind>(map_names(), name);
    const std::vector<std::string> formats = formats_for(kind);
    const std::string& chosen = format.empty() ? formats.front() : format;
    if (std::find(formats.begin(), formats.end(), chosen) == formats.end()) {
      throw UsageError(fmt::format("--format {} cannot hold --map {}, which takes {}", format, name,
                                   fmt::join(formats, ", ")));
    }
    outputs.push_back({kind, parse<MapFormat>(format_names(), chosen),
                       distinct.size() > 1 ? folder / name : folder});
  }
  return outputs;
}

MapBuffers::MapBuffers(const std::vector<MapOutput>& outputs, bool needs_hierarchy,
                       View<const float, 3> image, int eigenvectors)
    : image_(image) {
  const Shape<2> size{image.shape(0), image.shape(1)};
  const auto wants = [&](MapKind kind) {
    return std::any_of(outputs.begin(), outputs.end(),
                       [&](const MapOutput& output) { return output.kind == kind; });
  };
  if (wants(MapKind::thin) || wants(MapKind::overlay)) thin_ = Array<float, 2>(size);
  needs_hierarchy_ = needs_hierarchy || wants(MapKind::ucm);
  if (wants(MapKind::soft)) soft_ = Array<float, 2>(size);
  if (wants(MapKind::local)) local_ = Array<float, 2>(size);
  if (wants(MapKind::textons)) textons_ = Array<std::uint8_t, 2>(size);
  if (wants(MapKind::oriented))
    oriented_ = Array<float, 3>({detail::orientations, size[0], size[1]});
  if (wants(MapKind::eigenvectors))
    eigenvectors_ = Array<float, 3>({eigenvectors - 1, size[0], size[1]});
}

Maps MapBuffers::views() {
  return {.thin = thin_,
          .soft = soft_,
          .local = local_,
          .oriented = oriented_,
          .eigenvectors = eigenvectors_,
          .textons = textons_,
          .hierarchy = needs_hierarchy_ ? &hierarchy_ : nullptr};
}

Array<float, 2> MapBuffers::ucm2() const {
  Array<float, 2> map({2 * image_.shape(0) + 1, 2 * image_.shape(1) + 1});
  draw_ucm(hierarchy_, map);
  return map;
}

std::size_t MapBuffers::bytes() const {
  const Index floats =
      thin_.size() + soft_.size() + local_.size() + oriented_.size() + eigenvectors_.size();
  return sizeof(float) * floats + textons_.size();
}

void MapBuffers::write(const MapOutput& output, const std::filesystem::path& path) const {
  switch (output.kind) {
    case MapKind::thin:
      return write_map(path, thin_, output.format);
    case MapKind::soft:
      return write_map(path, soft_, output.format);
    case MapKind::local:
      return write_map(path, local_, output.format);
    case MapKind::ucm: {
      if (output.format == MapFormat::mat) return detail::write_ucm2(path, ucm2());
      const Array<float, 2> ucm(hierarchy_.leaves().shape());
      draw_ucm(hierarchy_, ucm);
      return write_map(path, ucm, output.format);
    }
    case MapKind::oriented:
      return detail::write_stack(path, oriented_, output.format);
    case MapKind::eigenvectors:
      return detail::write_stack(path, eigenvectors_, output.format);
    case MapKind::textons:
      return detail::write_labels(path, textons_, output.format);
    case MapKind::overlay:
      return detail::write_picture(path, draw_overlay(image_, thin_), output.format);
  }
}

}  // namespace damascene::cli
