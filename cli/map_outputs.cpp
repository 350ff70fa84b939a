#include "map_outputs.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "console.hpp"
#include "core/context_state.hpp"
#include "core/portable.hpp"
#include "detector/contours.hpp"
#include "io/files.hpp"
#include "io/map_files.hpp"

namespace damascene::cli {
namespace {

using detail::MapRow;

constexpr const char* overlay = "overlay";
constexpr const char* outline = "outline";
constexpr const char* svg = "svg";

/// Returns the formats that can hold the map, with the default first.
std::vector<std::string> formats_for(const MapOutput& output) {
  if (output.is_overlay) return {"png", "png16", "tiff", "jpeg", "webp"};
  if (output.map == &detail::map_named("thin")) {
    std::vector<std::string> names = output_format_names();
    if (output.is_outline) std::iter_swap(names.begin(), std::ranges::find(names, "png"));
    return names;
  }
  if (output.map->is<MapRow::Stack>()) return {"npy", "tiff", "mat"};
  std::vector<std::string> names = detail::format_names();
  // A JPEG would mix the labels.
  if (output.map->is<MapRow::Labels>()) std::erase(names, "jpeg");
  return names;
}

/// Draws the contours in yellow over the dimmed photograph.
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

std::vector<std::string> map_names() {
  std::vector<std::string> names;
  for (const MapRow& row : detail::map_table()) names.emplace_back(row.name);
  names.insert(names.end(), {overlay, outline});
  return names;
}

std::vector<std::string> output_format_names() {
  std::vector<std::string> names = detail::format_names();
  names.emplace_back(svg);
  return names;
}

std::vector<std::string> scored_map_names() {
  std::vector<std::string> names;
  for (const MapRow& row : detail::map_table()) {
    if (row.is<MapRow::Plane>() || row.is<MapRow::Regions>()) names.emplace_back(row.name);
  }
  return names;
}

bool MapOutput::holds_pages() const {
  const bool is_plane = map->is<MapRow::Regions>() ? format != MapFormat::mat
                                                   : map->is<MapRow::Plane>() && !is_overlay;
  return is_plane && !is_svg && detail::holds_stacks(format);
}

std::filesystem::path MapOutput::path_for(const Job& job) const {
  if (detail::is_standard_stream(folder)) return folder;
  return folder / ((is_stacked(job) ? job.name : job.page_name()).string() +
                   (is_svg ? ".svg" : detail::extension_of(format)));
}

void MapOutput::require_room(const Job& job, const detail::FileSource& source, Index page,
                             const DetectorOptions& options) const {
  if (is_svg || format != MapFormat::mat) return;
  const auto [height, width] = detail::page_size(source, page);
  const Index planes = is_stacked(job)            ? job.pages
                       : map->is<MapRow::Stack>() ? map->planes(options)
                                                  : 1;
  const auto rows = static_cast<double>(height), columns = static_cast<double>(width);
  detail::require_room_in_mat(path_for(job),
                              map->is<MapRow::Regions>()
                                  ? sizeof(double) * (2 * rows + 1) * (2 * columns + 1)
                                  : sizeof(float) * rows * columns * static_cast<double>(planes));
}

std::vector<MapOutput> plan_outputs(const std::vector<std::string>& maps, const std::string& format,
                                    const std::filesystem::path& folder,
                                    const DrawingOptions& drawing) {
  const std::set<std::string> distinct(maps.begin(), maps.end());
  std::vector<MapOutput> outputs;
  for (const std::string& name : distinct) {
    MapOutput output{.map = &detail::map_named(name == overlay || name == outline ? "thin" : name),
                     .is_overlay = name == overlay,
                     .folder = distinct.size() > 1 ? folder / name : folder,
                     .is_outline = name == outline,
                     .is_svg = format == svg,
                     .drawing = drawing};
    const std::vector<std::string> formats = formats_for(output);
    const std::string& chosen = format.empty() ? formats.front() : format;
    if (std::find(formats.begin(), formats.end(), chosen) == formats.end()) {
      throw UsageError(fmt::format("--format {} cannot hold --map {}, which takes {}", format, name,
                                   fmt::join(formats, ", ")));
    }
    if (!output.is_svg) output.format = detail::format_named(chosen);
    outputs.push_back(output);
  }
  if ((drawing.line_width > 0 || drawing.invert) && format != svg && !distinct.contains(outline))
    throw UsageError("--line-width and --invert are for --map outline and --format svg");
  return outputs;
}

MapBuffers::MapBuffers(const std::vector<MapOutput>& outputs, bool needs_hierarchy,
                       const detail::Photo& photo, const DetectorOptions& options, bool takes_edges)
    : size_{photo.shape()[0], photo.shape()[1]},
      image_(detail::colours_of(photo.pixels)),
      seen_(takes_edges ? nullptr : photo.provenance),
      model_(&options.model) {
  for (const MapOutput& output : outputs) storage_.add(*output.map, size_, options);
  if (needs_hierarchy) storage_.add(detail::map_named("ucm"), size_, options);
}

Array<float, 2> MapBuffers::ucm(bool double_size) const {
  const auto side = [&](int axis) { return double_size ? 2 * size_[axis] + 1 : size_[axis]; };
  Array<float, 2> map({side(0), side(1)});
  draw_ucm(hierarchy(), map);
  return map;
}

std::vector<Stroke> MapBuffers::strokes(const DrawingOptions& drawing) const {
  return seen_ ? detail::contours_of(*model_, seen_->prepared, views().thin, drawing)
               : trace_strokes(views().thin, drawing);
}

Array<float, 2> MapBuffers::scored_map(const MapOutput& output) const {
  return output.map->is<MapRow::Regions>() ? ucm(true) : detail::converted<float>(page(output));
}

View<const float, 2> MapBuffers::page(const MapOutput& output) const {
  if (output.map->is<MapRow::Regions>()) return drawn_ = ucm(false);
  if (output.is_outline) {
    drawn_ = Array<float, 2>(size_);
    draw_outline(strokes(output.drawing), drawn_, output.drawing);
    return drawn_;
  }
  return views().*std::get<MapRow::Plane>(output.map->member);
}

void MapBuffers::write(const MapOutput& output, const detail::MapFile& file) const {
  const auto& member = output.map->member;
  if (output.is_overlay) return detail::write_picture(file, draw_overlay(image_, views().thin));
  if (output.is_svg)
    return write_strokes(file.path, strokes(output.drawing), size_, output.drawing);
  if (output.is_outline && file.format == MapFormat::tiff) {
    const View<const float, 2> gray = page(output);
    return detail::write_picture(file, {gray.data(), {size_[0], size_[1], 3}, {size_[1], 1, 0}});
  }
  if (output.map->is<MapRow::Plane>())
    return detail::write_strengths(file, detail::as_stack(page(output)), false);
  if (const auto* stack = std::get_if<MapRow::Stack>(&member))
    return detail::write_strengths(file, views().**stack, true);
  if (const auto* labels = std::get_if<MapRow::Labels>(&member))
    return detail::write_labels(file, views().**labels);
  if (file.format == MapFormat::mat) return detail::write_ucm2(file.path, ucm(true));
  detail::write_strengths(file, detail::as_stack(ucm(false).view()), false);
}

}  // namespace damascene::cli
