// All calls into GDAL are made within a `Scope`, on datasets that these functions open.
#pragma once
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <gdal.h>

namespace damascene::detail::gdal {

/// While a `Scope` lives, GDAL's messages on this thread are kept rather than printed, and a file
/// that names a server cannot make GDAL call it.
class Scope {
 public:
  Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

  /// Returns the first failure, which is the cause of the others, or an empty text.
  const std::string& failure() const { return failure_; }
  const std::string& warning() const { return warning_; }
  void forget_messages() {
    failure_.clear();
    warning_.clear();
  }

 private:
  std::string failure_;
  std::string warning_;
};

/// A `Setting` holds one of GDAL's configuration options on this thread.
class Setting {
 public:
  Setting(const char* name, const char* value);
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting();

 private:
  const char* name_;
};

/// A `MemoryFile` is a file that only GDAL sees. It is empty, or shows the bytes that it is lent.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view lent = {});
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  const std::string& name() const { return name_; }
  std::string_view bytes() const;
  /// Returns the `.aux.xml` that GDAL has put beside the file, if any.
  std::string_view notes() const;

 private:
  std::string name_;
};

struct Close {
  void operator()(GDALDatasetH dataset) const { GDALClose(dataset); }
};
using Dataset = std::unique_ptr<void, Close>;

/// A `Names` list is what GDAL takes for drivers, options and files. Its last entry must be null.
using Names = std::vector<const char*>;

/// Returns a name that GDAL cannot take for one of its prefixes or for inline data.
inline std::string name_of(const std::filesystem::path& path) {
  const std::string name = std::filesystem::absolute(path);
  return name.starts_with("/vsi") ? "/." + name : name;
}

}  // namespace damascene::detail::gdal
