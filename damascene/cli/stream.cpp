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

class FrameStream {
 public:
  FrameStream(MapOutput output, const SharedOptions& shared)
      : output_(std::move(output)),
        options_(detector_options(shared)),
        reading_(photo_options(shared, options_.model)),
        pool_(options_, pool_options(shared, SIZE_MAX)) {
    reading_.mask = shared.mask;
    warn_of_fallback(pool_.fallback_reason(), shared);
    const bool overlaps = pool_.backend() == Backend::cuda || shared.threads == 0;
    most_under_way_ = overlaps ? std::min(thread_count(shared), pool_.concurrency() + 5) : 1;
  }

  void run() {
    // If this throws, the futures' destructors wait until the earlier frames are written.
    std::deque<std::shared_future<void>> under_way;
    for (Index number = 1;; ++number) {
      const std::string name = fmt::format("frame {}", number);
      std::optional<std::string> bytes = detail::read_frame(stdin, name, reading_.max_pixels);
      if (!bytes) break;
      if (std::ssize(under_way) == most_under_way_) {
        under_way.front().get();
        under_way.pop_front();
      }
      under_way.push_back(
          std::async(std::launch::async, &FrameStream::process, this, name, std::move(*bytes),
                     under_way.empty() ? std::shared_future<void>() : under_way.back()));
    }
    for (const std::shared_future<void>& frame : under_way) frame.get();
  }

 private:
  void process(const std::string& name, std::string bytes, std::shared_future<void> earlier) {
    // The task lets go of `earlier` when it ends, or each frame would keep all before it alive.
    const std::shared_future<void> turn = std::move(earlier);
    const detail::Photo photo = detail::read_photo(name, std::move(bytes), reading_);
    const MapBuffers maps({output_}, false, photo, options_.model);
    const PoolReport report = submit(pool_, photo, maps.views()).get();
    const std::string frame = detail::pgm_frame(maps.page(output_));
    if (turn.valid()) turn.get();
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
  RasterOptions reading_;
  DetectorPool pool_;
  Index most_under_way_ = 1;
  std::set<std::string> warned_;  ///< Only the frame whose turn it is touches this.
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
