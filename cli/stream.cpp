// `detect --stream` turns frames on stdin into maps on stdout. Several are under way at once, and
// each is written as soon as it and all earlier ones are done.
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <deque>
#include <set>

#include <fmt/format.h>

#include "batch.hpp"
#include "commands.hpp"
#include "console.hpp"
#include "detector/scheduler.hpp"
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

/// A `Turn` is ready once a frame has been written.
using Turn = std::shared_future<std::monostate>;

/// A `StoppableStdin` ends when any thread says so, even while a live source sends nothing.
class StoppableStdin {
 public:
  StoppableStdin() { setvbuf(file_, buffer_.data(), _IOFBF, buffer_.size()); }
  StoppableStdin(const StoppableStdin&) = delete;
  StoppableStdin& operator=(const StoppableStdin&) = delete;
  ~StoppableStdin() {
    std::fclose(file_);
    close(stop_);
  }

  std::FILE* file() const { return file_; }
  void stop() const { eventfd_write(stop_, 1); }

 private:
  static ssize_t read_some(void* self, char* bytes, std::size_t count) {
    pollfd sources[] = {{STDIN_FILENO, POLLIN},
                        {static_cast<StoppableStdin*>(self)->stop_, POLLIN}};
    while (poll(sources, 2, -1) < 0 && errno == EINTR) continue;
    return sources[1].revents != 0 ? 0 : read(STDIN_FILENO, bytes, count);
  }

  int stop_ = eventfd(0, EFD_CLOEXEC);
  std::string buffer_ = std::string(256 << 10, '\0');
  std::FILE* file_ = fopencookie(this, "r", {.read = read_some});
};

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
    max_under_way_ = overlaps ? std::min(thread_count(shared), pool_.concurrency() + 5) : 1;
  }

  void run() {
    std::exception_ptr failure;
    try {
      start_frames();
    } catch (...) {
      failure = std::current_exception();
    }
    // The earlier frames are written, and their failures come first.
    for (const Turn& frame : std::exchange(under_way_, {})) frame.get();
    if (failure) std::rethrow_exception(failure);
  }

 private:
  void start_frames() {
    for (Index number = 1;; ++number) {
      const std::string name = fmt::format("frame {}", number);
      std::optional<std::string> bytes =
          detail::read_frame(input_.file(), name, shared_.photo.max_pixels);
      if (!bytes) break;
      if (std::ssize(under_way_) == max_under_way_) {
        under_way_.front().get();
        under_way_.pop_front();
      }
      const detail::FileSource frame(name, std::move(*bytes));
      const std::function<detail::Photo()> read = video_.next(frame);
      const auto work = [this, name, read, size = size_for(frame, read),
                         earlier =
                             under_way_.empty() ? Turn() : under_way_.back()](detail::Worker) {
        try {
          process(name, read, size, earlier);
        } catch (...) {
          input_.stop();
          throw;
        }
        return std::monostate();
      };
      under_way_.emplace_back(workers_.submit(work));
    }
  }

  std::optional<Index> size_for(const detail::FileSource& frame,
                                const std::function<detail::Photo()>& read) {
    if (!detail::sizes_by_pixels(options_)) return {};
    const Shape<2> size = detail::page_sizes(frame).front();
    if (series_.is_open() && detail::may_be_reduced(size)) series_.consider(pool_, read());
    return series_.size_for(size);
  }

  void process(const std::string& name, const std::function<detail::Photo()>& read,
               std::optional<Index> size, const Turn& turn) {
    const detail::Photo photo = read();
    const MapBuffers maps({output_}, false, photo, options_);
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
  StoppableStdin input_;
  std::deque<Turn> under_way_;
  Index max_under_way_ = 1;
  // Only the frame whose turn it is touches these.
  std::set<std::string> warned_;
  bool has_noted_ = false;
  /// It comes last, so that the frames under way end before anything that they use.
  detail::Scheduler workers_{1, INT32_MAX};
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
