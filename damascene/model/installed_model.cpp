#include "installed_model.hpp"

#include <dlfcn.h>
#include <link.h>

#include <fmt/format.h>

#include <damascene/error.hpp>

namespace damascene::detail {
namespace {

/// Returns the folder of the library, the Python module or the program that holds this code.
std::filesystem::path own_folder() {
  static const char marker = 0;
  Dl_info info{};
  void* found = nullptr;
  dladdr1(&marker, &info, &found, RTLD_DL_LINKMAP);
  const auto* binary = static_cast<const link_map*>(found);
  // The loader has no name for the program itself.
  const char* name = binary != nullptr && *binary->l_name != 0 ? binary->l_name : "/proc/self/exe";
  std::error_code ignored;
  return std::filesystem::canonical(name, ignored).parent_path();
}

}  // namespace

std::filesystem::path installed_model(const std::string& file) {
  const std::filesystem::path folder = own_folder();
  // The third way leads from a library in lib/ARCHITECTURE, and the last is this build's own.
  for (const char* way :
       {".", "../share/damascene", "../../share/damascene", DAMASCENE_MODEL_FOLDER}) {
    std::error_code ignored;
    if (exists(folder / way / file, ignored)) return (folder / way / file).lexically_normal();
  }
  throw FileError(
      fmt::format("{}: this model is not installed in {} or in ../share/damascene from there", file,
                  folder.string()));
}

}  // namespace damascene::detail
