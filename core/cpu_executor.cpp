#include <bit>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/executor.hpp"
#include "core/instruction_set.hpp"
#include "core/machine_limits.hpp"
#include "core/parallel.hpp"
#include "core/portable.hpp"

namespace damascene::detail {
namespace {

constexpr std::size_t alignment = 64;
/// The pool may hold this many bytes beyond its peak, so that a photograph causes no page faults.
constexpr std::size_t slack = std::size_t{256} << 20;

/// Allocates a block, on huge pages if it is large, because kernels read dozens of planes at once
/// and small pages would overflow the TLB. The system may ignore the advice.
void* fresh_block(std::size_t size) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (size >= huge_page) {
    void* memory = std::aligned_alloc(huge_page, round_up(size, huge_page));
    if (memory != nullptr) madvise(memory, size, MADV_HUGEPAGE);
    return memory;
  }
#endif
  return std::aligned_alloc(alignment, size);
}

class CpuTimeline : public Timeline {
 public:
  void mark(std::size_t index) override {
    if (index >= marks_.size()) marks_.resize(index + 1);
    marks_[index] = std::chrono::steady_clock::now();
  }

  double milliseconds_between(std::size_t first, std::size_t last) override {
    return std::chrono::duration<double, std::milli>(marks_[last] - marks_[first]).count();
  }

 private:
  std::vector<std::chrono::steady_clock::time_point> marks_;
};

/// `CpuExecutor` pools released blocks, because page faults cost as much as a stage's arithmetic.
class CpuExecutor : public Executor {
 public:
  CpuExecutor(int threads, std::size_t budget) : Executor(budget), threads_(threads) {}
  CpuExecutor(const CpuExecutor&) = delete;
  CpuExecutor& operator=(const CpuExecutor&) = delete;
  ~CpuExecutor() override {
    while (!spare_blocks_.empty()) drop_largest_spare_block();
  }

  std::string name() const override {
    return fmt::format("CPU, {} thread{}", threads_, threads_ == 1 ? "" : "s");
  }

  void* allocate(std::size_t bytes) override {
    const std::size_t size = size_class(bytes);
    if (auto spare = spare_blocks_.extract(size)) {
      spare_bytes_ -= size;
      return spare.mapped();
    }
    max_used_ = max(max_used_, used_bytes() + size);
    // Images of ever new sizes must not pile up blocks, and a huge one takes the place of others.
    const std::size_t extra = size > slack ? 0 : max(max_used_ / 4, slack);
    const std::size_t allowed = min(max_used_ + extra, budget());
    make_room(size, allowed);
    void* memory = fresh_block(size);
    if (memory == nullptr) {
      throw OutOfMemory(fmt::format("cannot allocate {} bytes of host memory", bytes));
    }
    return memory;
  }

  void release(void* memory, std::size_t bytes) noexcept override {
    spare_blocks_.emplace(size_class(bytes), memory);
    spare_bytes_ += size_class(bytes);
  }

  std::size_t held_bytes() const override { return used_bytes() + spare_bytes_; }

  void leave_room_for(std::size_t bytes) override { make_room(bytes, budget()); }

  std::size_t capacity() const override {
    const std::size_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return min(installed, memory_left_in_control_groups().value_or(installed) + held_bytes());
  }

  std::size_t overhead_bytes() const override { return 500'000; }

  void copy(const void* source, void* destination, std::size_t bytes, Memory /*memory*/) override {
    const auto* from = static_cast<const char*>(source);
    auto* to = static_cast<char*>(destination);
    if (std::less<const char*>()(from, to + bytes) && std::less<const char*>()(to, from + bytes)) {
      std::memmove(to, from, bytes);
      return;
    }
    in_pieces(bytes, [&](std::size_t first, std::size_t length) {
      std::memcpy(to + first, from + first, length);
    });
  }

  void fill(void* destination, unsigned char byte, std::size_t bytes) override {
    in_pieces(bytes, [&](std::size_t first, std::size_t length) {
      std::memset(static_cast<char*>(destination) + first, byte, length);
    });
  }

  void synchronize() override {}

  std::unique_ptr<Timeline> make_timeline() override { return std::make_unique<CpuTimeline>(); }

 private:
  /// A block that is used again may be larger than its array, which a budget does not count.
  std::size_t size_class(std::size_t bytes) const {
    const std::size_t classes = budget() == SIZE_MAX ? 4 : 64;
    return round_up(bytes, max(std::bit_floor(bytes) / classes, alignment));
  }

  void make_room(std::size_t bytes, std::size_t limit) {
    while (!spare_blocks_.empty() && held_bytes() + bytes > limit) drop_largest_spare_block();
  }

  template <class Visit>
  void in_pieces(std::size_t bytes, const Visit& visit) const {
    constexpr std::size_t piece = std::size_t{64} * 1024;
    parallel_for(threads_, static_cast<Index>(divide_up(bytes, piece)),
                 [&](Index index) { visit(index * piece, min(bytes - index * piece, piece)); });
  }

  void drop_largest_spare_block() {
    const auto largest = spare_blocks_.extract(std::prev(spare_blocks_.end()));
    std::free(largest.mapped());
    spare_bytes_ -= largest.key();
  }

  int threads_;
  std::multimap<std::size_t, void*> spare_blocks_;
  std::size_t spare_bytes_ = 0;
  std::size_t max_used_ = 0;
};

}  // namespace

std::shared_ptr<Executor> make_cpu_executor(int threads, std::size_t budget) {
  instruction_set();  // This call reports a bad DAMASCENE_CPU before any work starts.
  return std::make_shared<CpuExecutor>(threads, budget);
}

}  // namespace damascene::detail
