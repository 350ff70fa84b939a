#include "gdal_scope.hpp"

#include <mutex>

#include <cpl_conv.h>
#include <cpl_http.h>
#include <cpl_vsi.h>
#include <fmt/format.h>

namespace damascene::detail::gdal {
namespace {

std::string_view bytes_in_memory(const std::string& name) {
  vsi_l_offset size = 0;
  const GByte* first = VSIGetMemFileBuffer(name.c_str(), &size, FALSE);
  return {reinterpret_cast<const char*>(first), size};
}

}  // namespace

Scope::Scope() {
  const auto keep = [](CPLErr level, CPLErrorNum /*number*/, const char* message) {
    auto& scope = *static_cast<Scope*>(CPLGetErrorHandlerUserData());
    std::string& kept = level >= CE_Failure ? scope.failure_ : scope.warning_;
    // What libtiff says of a directory's tags does not concern the pixels.
    const std::string_view text = message;
    if (level == CE_Warning &&
        (text.find("TIFFReadDirectory") < text.size() || text.find("TIFFFetch") < text.size()))
      return;
    if (level >= CE_Warning && kept.empty()) kept = message;
  };
  CPLPushErrorHandlerEx(keep, this);
  const auto refuse = [](auto... /*request*/) {
    auto* result = static_cast<CPLHTTPResult*>(CPLCalloc(1, sizeof(CPLHTTPResult)));
    result->nStatus = 1;
    return result;
  };
  CPLHTTPPushFetchCallback(refuse, nullptr);
  static std::once_flag once;
  std::call_once(once, GDALAllRegister);
  forget_messages();
}

Scope::~Scope() {
  CPLHTTPPopFetchCallback();
  CPLPopErrorHandler();
}

Setting::Setting(const char* name, const char* value) : name_(name) {
  CPLSetThreadLocalConfigOption(name, value);
}

Setting::~Setting() {
  CPLSetThreadLocalConfigOption(name_, nullptr);
}

MemoryFile::MemoryFile(std::string_view lent)
    : name_(fmt::format("/vsimem/damascene-{}", fmt::ptr(this))) {
  auto* first = reinterpret_cast<GByte*>(const_cast<char*>(lent.data()));
  if (!lent.empty()) VSIFCloseL(VSIFileFromMemBuffer(name_.c_str(), first, lent.size(), FALSE));
}

MemoryFile::~MemoryFile() {
  VSIUnlink(name_.c_str());
  VSIUnlink((name_ + ".aux.xml").c_str());
}

std::string_view MemoryFile::bytes() const {
  return bytes_in_memory(name_);
}

std::string_view MemoryFile::notes() const {
  return bytes_in_memory(name_ + ".aux.xml");
}

}  // namespace damascene::detail::gdal
