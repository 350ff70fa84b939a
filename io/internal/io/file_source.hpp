#pragma once
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <typeinfo>

#include <damascene/view.hpp>

namespace damascene::detail {

/// A `FileSource` reads parts of a file, so that a header can be judged before the pixels take any
/// memory. A pipe is read whole. Copies share the file, and any thread may read it.
class FileSource {
 public:
  /// A caller that has listed the folder may know that no sidecar lies beside the file.
  enum class Sidecars { possible, none };

  /// @throws FileError if the file is missing, unreadable or empty.
  explicit FileSource(const std::filesystem::path& path, Sidecars sidecars = Sidecars::possible);
  /// Stands for bytes that came from `path`, or were found inside that file.
  FileSource(std::filesystem::path path, std::string bytes);

  const std::filesystem::path& path() const { return path_; }
  Index size() const { return size_; }
  /// Returns whether other readers can open the path too, which they cannot for a pipe.
  bool can_be_reopened() const { return descriptor_ != nullptr; }
  bool may_have_sidecars() const { return can_be_reopened() && sidecars_ == Sidecars::possible; }

  /// Returns the file's first bytes, which are enough to tell its format.
  std::string_view head() const { return *head_; }
  /// Returns all bytes. They are read once for this object and its copies.
  std::shared_ptr<const std::string> whole() const;
  /// Returns all bytes if they have been read already, and null otherwise.
  std::shared_ptr<const std::string> whole_if_read() const;
  /// These read fewer bytes than `count` where the file ends first.
  std::string read(Index offset, Index count) const;
  Index read_into(void* bytes, Index offset, Index count) const;

  /// Returns a text that changes when the file does.
  std::string version() const;
  /// Returns what `compute` gives or throws. That is remembered under `key` for the last few files,
  /// so that reading a stack page by page need not go through the whole stack each time.
  template <class T>
  std::shared_ptr<const T> remembered(const std::string& key,
                                      const std::function<T()>& compute) const {
    return std::static_pointer_cast<const T>(
        recall(typeid(T).name() + key, [&] { return std::make_shared<const T>(compute()); }));
  }

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  struct Whole;

  std::shared_ptr<const void> recall(
      const std::string& key, const std::function<std::shared_ptr<const void>()>& compute) const;

  std::filesystem::path path_;
  std::shared_ptr<const int> descriptor_;
  std::shared_ptr<const std::string> head_;
  std::shared_ptr<Whole> whole_;
  Index size_ = 0;
  Sidecars sidecars_ = Sidecars::none;
  std::string identity_;
};

}  // namespace damascene::detail
