// These types describe the maps that `detect` can write, and their files.
#pragma once
#include <filesystem>
#include <string>
#include <vector>

#include "detector/map_table.hpp"
#include "io/map_files.hpp"
#include "io/photo.hpp"
#include "jobs.hpp"

namespace damascene::cli {

/// Returns the names of the library's maps, and of "overlay" and "outline", which show `thin`.
std::vector<std::string> map_names();
/// Returns the names of the library's formats, and "svg".
std::vector<std::string> output_format_names();
/// Returns the names of the maps that hold one strength for each pixel, and so can be scored.
std::vector<std::string> scored_map_names();

struct MapOutput {
  const detail::MapRow* map;
  bool is_overlay;
  MapFormat format;
  std::filesystem::path folder;
  bool is_outline = false;
  bool is_svg = false;  ///< `format` then means nothing.
  DrawingOptions drawing;

  /// Returns whether one file can hold this map of several pages.
  bool holds_pages() const;
  /// Returns whether the job is one page of a stack that becomes one file.
  bool is_stacked(const Job& job) const { return job.makes_stack() && holds_pages(); }
  std::filesystem::path path_for(const Job& job) const;
  /// @throws FileError if the format cannot hold the map of a page that is this large.
  void require_room(const Job& job, const detail::FileSource& source, Index page,
                    const DetectorOptions& options) const;
};

/// Chooses each map's folder and format. An empty `format` gives each map its default.
/// @throws UsageError if `format` cannot hold one of the maps.
std::vector<MapOutput> plan_outputs(const std::vector<std::string>& maps, const std::string& format,
                                    const std::filesystem::path& folder,
                                    const DrawingOptions& drawing = {});

/// `MapBuffers` keeps one image's maps in host memory, and writes them.
class MapBuffers {
 public:
  MapBuffers() = default;
  MapBuffers(const std::vector<MapOutput>& outputs, bool needs_hierarchy,
             const detail::Photo& photo, const DetectorOptions& options, bool takes_edges = false);

  const Maps& views() const { return storage_.maps(); }
  const Hierarchy& hierarchy() const { return *views().hierarchy; }
  std::size_t bytes() const { return storage_.bytes(); }
  /// Returns a copy of the map. A UCM comes in Berkeley's double size, which region scores need.
  Array<float, 2> scored_map(const MapOutput& output) const;
  /// Returns a map that has one strength for each pixel.
  View<const float, 2> page(const MapOutput& output) const;
  void write(const MapOutput& output, const detail::MapFile& file) const;

 private:
  Array<float, 2> ucm(bool double_size) const;
  std::vector<Stroke> strokes(const DrawingOptions& drawing) const;

  Shape<2> size_{};
  View<const float, 3> image_;  ///< Only the overlay needs this.
  /// Contours are moved onto this image's edges, unless they are another detector's.
  std::shared_ptr<const detail::Provenance> seen_;
  const Model* model_ = nullptr;
  detail::MapStorage storage_;
  mutable Array<float, 2> drawn_;  ///< This is the last UCM or outline that `page` gave.
};

}  // namespace damascene::cli
