#pragma once
#include <string>

namespace damascene::cli {

/// Rewrites the advice in a library message so that it names the program's flags.
std::string with_flags(std::string message);

}  // namespace damascene::cli
