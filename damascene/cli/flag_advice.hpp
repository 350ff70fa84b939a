#pragma once
#include <string>

namespace damascene::cli {

/// Puts the program's flags in place of the cures that the library's messages describe in words.
std::string with_flags(std::string message);

}  // namespace damascene::cli
