// Data comes from a file or from the caller's array, and meets the same checks either way.
#pragma once
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <damascene/error.hpp>

namespace damascene::detail {

/// An `Origin` names a file or an array in messages.
struct Origin {
  std::string name;
  bool is_file = false;

  static Origin of_file(const std::filesystem::path& path) { return {path.string(), true}; }

  /// Throws `FileError` for a file and `InvalidArgument` for an array, with the name and the cause.
  [[noreturn]] void fail(std::string_view cause) const;
};

/// `Problems` gathers the faults of many inputs, so that one error can name them all.
class Problems {
 public:
  void add(std::string message, bool is_in_a_file = true);
  void add(const Problems& others);
  bool empty() const { return messages_.empty(); }

  /// Calls `work`, and records a `FileError` or an `InvalidArgument` that it throws.
  template <class Work>
  void record(const Work& work) {
    try {
      work();
    } catch (const FileError& error) {
      add(error.what());
    } catch (const InvalidArgument& error) {
      add(error.what(), false);
    }
  }

  /// Throws `FileError` if all faults are in files, and otherwise `InvalidArgument`.
  void throw_if_any() const;

 private:
  std::vector<std::string> messages_;
  bool all_in_files_ = true;
};

/// Returns the end of a message about the first of some images that lack their file or array. It
/// says how many of `all` do, and may name the option to go on without them.
std::string text_of_missing(const std::vector<std::string>& names, std::size_t all,
                            bool may_be_subset);

/// Divides a map's samples by `maximum`, and fails unless all then lie in [0, 1].
void scale_to_strengths(const Origin& origin, std::span<double> samples, double maximum);

}  // namespace damascene::detail
