#pragma once
#include <damascene/detector_pool.hpp>

#include "core/context_state.hpp"
#include "filesystem/file_bytes.hpp"
#include "io/georeference.hpp"
#include "io/map_files.hpp"
#include "io/photo.hpp"
#include "jobs.hpp"
#include "map_outputs.hpp"
#include "page_stacks.hpp"

namespace damascene::cli {

/// A `Detection` carries one image's data through a batch.
struct Detection {
  Job job;
  std::optional<detail::FileSource> unread;  ///< The file is open until it has been read.
  detail::Photo photo;
  MapBuffers maps;
  Array<float, 2> edges;           ///< The map is empty unless another detector's edges are given.
  Array<std::uint8_t, 2> visible;  ///< The edges count only at these pixels, if this is not empty.
  /// The model's best threshold for the UCM does not apply to another detector's edges.
  std::optional<float> models_threshold;
  std::future<PoolReport> awaited_report;
  PoolReport report;
  /// The warnings are printed in the images' order, whichever thread added them.
  std::vector<std::string> warnings;
  std::string summary;                 ///< `Batch::write` may leave a line for the user here.
  std::vector<std::string> notes;      ///< These name the files that the result has removed.
  std::vector<StackPage> stack_pages;  ///< `Batch::write` leaves the pages of stacks here.
  /// Without GDAL a place cannot be read, but a TIFF still gets a copy of this file's tags.
  bool has_unread_place = false;
  std::shared_ptr<const detail::FileSource> geotiff;

  void note_lost_place() {
    if (!std::exchange(has_unread_place, false)) return;
    warnings.push_back(std::string(geotiff
                                       ? "only results in TIFF keep the georeference; others need "
                                       : "the georeference is lost, since it is read through ") +
                       detail::gdal_is_missing);
  }

  /// Describes a result that has the image's georeference and mask.
  detail::MapFile file_at(const std::filesystem::path& path, MapFormat format) {
    if (photo.georeference && detail::is_standard_stream(path) && format != MapFormat::tiff)
      warnings.emplace_back("on stdout only --format tiff keeps the georeference");
    if (!geotiff || format != MapFormat::tiff) note_lost_place();
    return {path,
            format,
            photo.georeference,
            photo.mask,
            false,
            format == MapFormat::pgm && job.result->owns(detail::world_file_for(path)),
            !job.result || job.result->may_find_sidecars(path),
            geotiff};
  }
};

}  // namespace damascene::cli
