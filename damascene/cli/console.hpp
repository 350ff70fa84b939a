// Results go to stdout; progress, warnings and errors to stderr.
#pragma once
#include <chrono>
#include <stdexcept>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace damascene::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_usage = 2;

/// The command line asks for something that cannot be done. Nothing has been done yet.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

void print_error(std::string_view message);
void print_warning(std::string_view message);
void print_note(std::string_view message);
void print_line(std::string_view line);
void print_json(const nlohmann::ordered_json& json);

/// Shown only on a terminal, and only for more than one item. It vanishes when all are done.
class ProgressBar {
 public:
  ProgressBar(std::string_view activity, bool quiet) : activity_(activity), quiet_(quiet) {}

  void operator()(std::size_t done, std::size_t total) const;

 private:
  std::string_view activity_;
  bool quiet_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace damascene::cli
