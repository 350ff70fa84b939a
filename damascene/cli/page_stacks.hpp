#pragma once
#include <map>
#include <mutex>

#include "io/map_files.hpp"
#include "jobs.hpp"

namespace damascene::cli {

/// `PageStacks` gathers the results of a stack's pages, which come from any thread in any order,
/// and writes their file when the last one has come.
template <class T>
class PageStacks {
 public:
  using Write = void (*)(const detail::MapFile&, View<const T, 3> pages, bool is_stack);
  explicit PageStacks(Write write) : write_(write) {}

  void add(const Job& job, detail::MapFile file, View<const T, 2> page) {
    std::unique_lock lock(mutex_);
    Stack& stack = stacks_[file.path];
    const Shape<3> shape{job.pages, page.shape(0), page.shape(1)};
    if (stack.pages.empty()) stack.pages = Array<T, 3>(shape);
    Context host({.backend = Backend::cpu, .threads = 1});
    copy(host, page, stack.pages[job.page - 1]);
    if (!file.masks.empty()) {
      if (stack.masks.empty()) {
        stack.masks = Array<std::uint8_t, 3>(shape);
        std::fill_n(stack.masks.data(), stack.masks.size(), 1);
      }
      copy(host, file.masks[0], stack.masks[job.page - 1]);
    }
    if (++stack.count < job.pages) return;
    const auto whole = stacks_.extract(file.path);
    lock.unlock();
    file.masks = whole.mapped().masks;
    write_(file, whole.mapped().pages, true);
  }

 private:
  struct Stack {
    Array<T, 3> pages;
    Array<std::uint8_t, 3> masks;
    Index count = 0;
  };

  Write write_;
  std::mutex mutex_;
  std::map<std::filesystem::path, Stack> stacks_;
};

}  // namespace damascene::cli
