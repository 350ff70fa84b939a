#include "memory_limit.hpp"

#include <fstream>

#include <fmt/format.h>
#include <unistd.h>

#include "core/executor.hpp"
#include "detector/size_choice.hpp"
#include "heap.hpp"
#include "output_bytes.hpp"

namespace damascene::cli {
namespace {

/// The libraries load their code, drivers and coordinate systems when these are first used, and the
/// heap keeps gaps.
constexpr std::size_t loaded_later = 60'000'000;

std::size_t resident_bytes() {
  std::size_t all = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> all >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

/// The pool rounds its blocks up, by a 64th at most.
std::size_t with_rounding(std::size_t budget) {
  return budget + budget / 64;
}

}  // namespace

MemoryLimit::MemoryLimit(const Batch& batch, const DetectorOptions& options,
                         const SharedOptions& shared)
    : batch_(batch),
      options_(options),
      shared_(shared),
      may_apply_(shared.memory > 0 && shared.backend != name_of(Backend::cuda)) {
  constexpr std::size_t of_thread = 250'000;
  if (may_apply_) own_bytes_ = resident_bytes() + loaded_later + of_thread * thread_count(shared);
}

bool MemoryLimit::applies_to(Backend backend) {
  if (backend != Backend::cpu) may_apply_ = false;
  return may_apply_;
}

MemoryLimit::Need MemoryLimit::need_of(const Job& job, const RasterOptions& reading,
                                       detail::Form form) const {
  Need need{detail::reading_bytes(job.open(), reading, form)};
  const auto [height, width] = need.reading.size;
  const bool has_edges = !job.edges.empty();
  // The maps of a single pixel tell the plan which are wanted.
  detail::MapStorage maps;
  for (const MapOutput& output : batch_.outputs) maps.add(*output.map, {1, 1}, options_);
  if (batch_.needs_hierarchy) maps.add(detail::map_named("ucm"), {1, 1}, options_);
  Context context({.backend = Backend::cpu, .threads = shared_.threads});
  need.stages = detail::Driver(context, options_)
                    .min_host_bytes(has_edges ? detail::Input::edges : detail::Input::image,
                                    {height, width, has_edges ? 1 : need.reading.bands},
                                    need.reading.may_hide_pixels, {maps.maps()});

  // The flooding's lists take up to 8 bytes a pixel, and then the leaves and the tree take less. A
  // transparent picture gets a second hierarchy. An edge map is read as doubles.
  const Index regions = maps.maps().hierarchy == nullptr ? 0
                        : need.reading.may_hide_pixels   ? 24
                                                         : 8;
  need.beside_stages = need.reading.held + need.stages.weights +
                       height * width * (maps.bytes() + regions + (has_edges ? 4 : 0));
  if (has_edges) need.reading.peak += 32 * height * width;
  // A stack's range and working size are chosen by its other pages too.
  if (job.pages > 1) need.beside_stages += need.reading.peak;
  // Each file of a stack is handed a copy of its page, and a .mat file keeps them all.
  Index copies = job.pages > 1 && batch_.segmenting ? 1 : 0;
  for (const MapOutput& output : batch_.outputs)
    copies += !output.is_stacked(job) ? 0 : output.format == MapFormat::mat ? 1 + job.pages : 2;
  need.beside_stages += copies * height * width * sizeof(float);
  return need;
}

std::size_t MemoryLimit::writing_bytes(const Hierarchy* hierarchy) const {
  const Shape<2> size = need_.reading.size;
  Index bytes = batch_.segmenting
                    ? output_bytes(*batch_.segmenting, size, hierarchy, options_.model.threshold)
                    : 0;
  for (const MapOutput& output : batch_.outputs)
    bytes = std::max(bytes, output_bytes(output, size, options_));
  return bytes;
}

std::size_t MemoryLimit::peak(std::size_t stages, const Hierarchy* hierarchy) const {
  return own_bytes_ + need_.beside_stages +
         std::max({static_cast<std::size_t>(need_.reading.peak - need_.reading.held),
                   with_rounding(stages), writing_bytes(hierarchy)});
}

void MemoryLimit::refuse(std::size_t needed, std::string_view because) const {
  // The next process may start a little larger.
  const auto text = [](std::size_t bytes) { return detail::megabytes_text(bytes + 2'000'000); };
  const std::size_t at_most = peak(need_.stages.at_most);
  throw OutOfMemory(fmt::format(
      "the {}x{} image {}needs {}, and the memory budget is {} MB. Allow more memory{}.",
      need_.reading.size[1], need_.reading.size[0], because, text(needed), shared_.memory / 1000000,
      at_most > needed ? fmt::format(" (up to {} for very dense contours)", text(at_most)) : ""));
}

void MemoryLimit::make_room(std::size_t bytes) {
  if (!pool_ || resident_bytes() + bytes <= shared_.memory) return;
  pool_.reset();
  return_free_heap_to_the_system();
}

void MemoryLimit::admit(const Job& job, const RasterOptions& reading, detail::Form form) {
  if (!may_apply_) return;
  // Until the back end is known, only one image is read, so no other thread comes here.
  need_ = need_of(job, reading, form);
  if (const std::size_t needed = peak(need_.stages.usual); needed > shared_.memory) {
    const PoolOptions where = pool_options(shared_, 1);
    const auto device = where.devices.empty() ? std::nullopt : std::optional(where.devices.front());
    if (applies_to(Context({where.backend, device, 1}).backend())) refuse(needed, "");
  }
  make_room(need_.beside_stages + need_.reading.peak - need_.reading.held);
}

std::future<PoolReport> MemoryLimit::submit(
    const Detection& detection, DetectorPool& usual,
    const std::function<std::future<PoolReport>(DetectorPool&)>& run) {
  if (!may_apply_) return run(usual);
  // Only the pixels show whether bytes can stay bytes.
  const Index unforeseen = std::max<Index>(detection.photo.bytes() - need_.reading.held, 0);
  need_.beside_stages += unforeseen;
  if (peak(need_.stages.usual) > shared_.memory) refuse(peak(need_.stages.usual), "");

  const std::size_t budget = (shared_.memory - own_bytes_ - need_.beside_stages) / 65 * 64 + 64;
  if (!pool_ || budget != budget_) {
    pool_.reset();
    pool_.emplace(options_, PoolOptions{Backend::cpu, {}, shared_.threads, budget_ = budget});
  }
  std::promise<PoolReport> report;
  try {
    report.set_value(run(*pool_).get());
  } catch (const OutOfMemory&) {
    if (need_.stages.at_most <= budget) throw;
    refuse(peak(need_.stages.at_most), "has very dense contours, so it ");
  }
  const Hierarchy* hierarchy = detection.maps.views().hierarchy;
  if (const std::size_t needed = peak(need_.stages.usual, hierarchy); needed > shared_.memory)
    refuse(needed, "has very many regions, so it ");
  make_room(writing_bytes(hierarchy) + loaded_later);
  return report.get_future();
}

}  // namespace damascene::cli
