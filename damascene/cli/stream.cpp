// `detect --stream` turns frames on stdin into maps on stdout. Several are under way at once, and
// each is written as soon as it and all earlier ones are done.
#include <fcntl.h>
#include <unistd.h>

#include <deque>
#include <set>

#include <fmt/format.h>

#include "batch.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "heap.hpp"
#include "interrupts.hpp"
#include "io/files.hpp"
#include "io/frames.hpp"
#include "series.hpp"

namespace damascene::cli {
namespace {

MapOutput streamed_output(const DetectArguments& arguments, const SharedOptions& shared) {
  if (arguments.files.inputs != std::vector<std::string>{"-"} ||
      !detail::is_standard_stream(arguments.files.output))
    throw UsageError("--stream reads stdin and writes stdout: give detect - -o - --stream");
  if (!arguments.report.empty() || !shared.edges.empty() || detail::is_folder(shared.mask))
    throw UsageError("--stream takes no --report, no --edges, and no folder of masks");
  const std::vector<MapOutput> outputs =
      plan_outputs(arguments.maps,
                   arguments.format.empty() && arguments.maps == std::vector<std::string>{"outline"}
                       ? "pgm"
                       : arguments.format,
                   "-", arguments.drawing);
  if (outputs.size() != 1 || outputs[0].format != MapFormat::pgm || outputs[0].is_svg ||
      outputs[0].map->is<detail::MapRow::Labels>())
    throw UsageError("--stream writes one map of strengths, as PGM");
  return outputs[0];
}

/// A pipe holds 64 KiB by default, so a frame would take a hundred turns of both processes.
void widen_pipes() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) fcntl(stream, F_SETPIPE_SZ, 1 << 20);
}

RasterOptions reading_options(const SharedOptions& shared, const Model& model) {
  RasterOptions options = photo_options(shared, model);
  options.mask = shared.mask;
  return options;
}

class FrameStream {
 public:
  FrameStream(MapOutput output, const SharedOptions& shared)
      : output_(std::move(output)),
        options_(detector_options(shared)),
        shared_(shared),
        video_(reading_options(shared, options_.model)),
        pool_(options_, pool_options(shared, SIZE_MAX)) {
    warn_of_fallback(pool_.fallback_reason(), shared);
    const bool overlaps = pool_.backend() == Backend::cuda || shared.threads == 0;
    most_under_way_ = overlaps ? std::min(thread_count(shared), pool_.concurrency() + 5) : 1;
  }

  void run() {
    // If this throws, the futures' destructors wait until the earlier frames are written.
    std::deque<std::shared_future<void>> under_way;
    for (Index number = 1;; ++number) {
      const std::string name = fmt::format("frame {}", number);
      std::optional<std::string> bytes = detail::read_frame(stdin, name, shared_.photo.max_pixels);
      if (!bytes) break;
      if (std::ssize(under_way) == most_under_way_) {
        under_way.front().get();
        under_way.pop_front();
      }
      const detail::FileSource frame(name, std::move(*bytes));
      const std::function<detail::Photo()> read = video_.next(frame);
      under_way.push_back(std::async(
          std::launch::async, &FrameStream::process, this, name, read, size_for(frame, read),
          under_way.empty() ? std::shared_future<void>() : under_way.back()));
    }
    for (const std::shared_future<void>& frame : under_way) frame.get();
  }

 private:
  std::optional<Index> size_for(const detail::FileSource& frame,
                                const std::function<detail::Photo()>& read) {
    if (!detail::sizes_by_pixels(options_)) return {};
    const Shape<2> size = detail::page_sizes(frame).front();
    if (series_.is_open() && detail::may_be_reduced(size)) series_.consider(pool_, read());
    return series_.size_for(size);
  }

  void process(const std::string& name, const std::function<detail::Photo()>& read,
               std::optional<Index> size, std::shared_future<void> earlier) {
    // The task lets go of `earlier` when it ends, or each frame would keep all before it alive.
    const std::shared_future<void> turn = std::move(earlier);
    const detail::Photo photo = read();
    const MapBuffers maps({output_}, false, photo, options_.model);
    Maps views = maps.views();
    views.size = size;
    const PoolReport report = pool_.submit(photo.image(), views).get();
    const std::string frame = detail::pgm_frame(maps.page(output_));
    if (turn.valid()) turn.get();
    if (report.size < std::max(photo.shape()[0], photo.shape()[1]) &&
        !std::exchange(has_noted_, true))
      print_notes_about(name, photo, report, shared_);
    for (const std::string& warning : warnings_about(photo, report)) {
      // A dark scene would repeat its warning, with other numbers, for every frame.
      if (warned_.insert(warning.substr(0, warning.find(';'))).second)
        print_warnings(name, {warning});
    }
    const InterruptGuard guard;
    detail::write_file("-", frame);
  }

  MapOutput output_;
  DetectorOptions options_;
  const SharedOptions& shared_;
  detail::Video video_;
  DetectorPool pool_;
  SeriesSize series_;
  Index most_under_way_ = 1;
  // Only the frame whose turn it is touches these.
  std::set<std::string> warned_;
  bool has_noted_ = false;
};

}  // namespace

int run_stream(const DetectArguments& arguments, const SharedOptions& shared) {
  const MapOutput output = streamed_output(arguments, shared);
  widen_pipes();
  keep_large_blocks();
  FrameStream(output, shared).run();
  return exit_done;
}

}  // namespace damascene::cli
