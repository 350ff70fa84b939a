// The pages of a stack come from any thread, and go into their files in order.
#pragma once
#include <map>
#include <variant>

#include "io/page_writer.hpp"
#include "jobs.hpp"

namespace damascene::cli {

/// A `StackPage` is one page of a file that holds a whole stack.
struct StackPage {
  detail::MapFile file;
  std::variant<Array<float, 2>, Array<std::int32_t, 2>> samples;
};

/// `PageStacks` has the open files of the stack whose turn it is.
class PageStacks {
 public:
  /// After the last page, the files are handed to the job's result.
  void add(const Job& job, const std::vector<StackPage>& pages);
  void clear() { writers_.clear(); }

 private:
  std::map<std::filesystem::path, std::unique_ptr<detail::PageWriter>> writers_;
};

}  // namespace damascene::cli
