#include "console.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>

#include <fmt/format.h>

#include "text/escaping.hpp"

namespace damascene::cli {
namespace {

/// A closed or full stderr is no reason to stop.
void print_to_stderr(const std::string& text) {
  std::fputs(text.c_str(), stderr);
}

/// The bar that shows need not be drawn again before this.
std::atomic<std::chrono::steady_clock::time_point> next_drawing;

/// Removes a progress bar.
void clear_line() {
  next_drawing.store({});
  if (isatty(STDERR_FILENO) != 0) print_to_stderr("\r\033[K");
}

}  // namespace

void reserve_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // `open` takes the lowest free number. As the file is read-only, writes to it still fail.
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

void print_error(std::string_view message) {
  clear_line();
  print_to_stderr(fmt::format("damascene: error: {}\n", message));
}

void print_warning(std::string_view message) {
  clear_line();
  print_to_stderr(fmt::format("damascene: warning: {}\n", message));
}

void print_note(std::string_view message) {
  clear_line();
  print_to_stderr(fmt::format("damascene: {}\n", message));
}

void print_line(std::string_view line) {
  clear_line();
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

void print_json(const nlohmann::ordered_json& json) {
  print_line(detail::json_text(json));
}

ProgressBar::ProgressBar(std::string_view activity, bool quiet)
    : activity_(activity), is_shown_(!quiet && isatty(STDERR_FILENO) != 0) {}

void ProgressBar::operator()(std::size_t done, std::size_t total) const {
  if (!is_shown_) return;
  // A terminal could not keep up with thousands of images a second.
  const auto now = std::chrono::steady_clock::now();
  if (done < total && now < next_drawing.load()) return;
  clear_line();
  if (done == total) return;
  next_drawing = now + std::chrono::milliseconds(50);
  constexpr std::size_t width = 30;
  const auto left =
      std::chrono::duration_cast<std::chrono::seconds>((now - start_) / done * (total - done))
          .count();
  print_to_stderr(fmt::format("{} [{:<{}}] {}/{}, {}:{:02}:{:02} left", activity_,
                              std::string(width * done / total, '#'), width, done, total,
                              left / 3600, left / 60 % 60, left % 60));
}

}  // namespace damascene::cli
