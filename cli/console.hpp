// Results go to stdout. Progress, warnings and errors go to stderr.
#pragma once
#include <chrono>
#include <stdexcept>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "text/hints.hpp"

namespace damascene::cli {

/// Returns the words with which the program gives one of the library's hints.
const char* option_for(detail::Hint hint);

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;

/// A `UsageError` refuses a command line that cannot be carried out, before any file is written.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Keeps an output file from getting the number of a closed stream, and with it our messages.
void reserve_closed_streams();

void print_error(std::string_view message);
void print_warning(std::string_view message);
void print_note(std::string_view message);
void print_line(std::string_view line);
void print_json(const nlohmann::ordered_json& json);

/// A `ProgressBar` shows only on a terminal and for several items, and vanishes when all are done.
class ProgressBar {
 public:
  ProgressBar(std::string_view activity, bool quiet);

  void operator()(std::size_t done, std::size_t total) const;

 private:
  std::string_view activity_;
  bool is_shown_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace damascene::cli
