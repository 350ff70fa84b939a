#include "complaints.hpp"

#include <pthread.h>

#include <cstdio>
#include <iostream>
#include <mutex>
#include <sstream>
#include <utility>

namespace damascene::detail {
namespace {

thread_local std::string* kept_text = nullptr;

/// A `Diversion` stands in for both error streams while any thread keeps its complaints.
class Diversion : private std::streambuf {
 public:
  /// The object is never destroyed, as another thread may still hold the streams' stand-ins.
  static Diversion& instance() {
    static auto* const diversion = new Diversion;
    return *diversion;
  }

  void join() {
    const std::lock_guard lock(mutex_);
    if (users_++ > 0) return;
    real_file_ = std::exchange(stderr, file_);
    real_buffer_ = std::cerr.rdbuf(this);
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    if (--users_ > 0) return;
    stderr = real_file_;
    std::cerr.rdbuf(real_buffer_);
  }

 private:
  Diversion() : file_(fopencookie(this, "w", {.write = write_to_file})) {
    if (file_ == nullptr) throw std::bad_alloc();
    std::setvbuf(file_, nullptr, _IONBF, 0);
    // A child must not inherit the lock from a thread that it lacks.
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  static ssize_t write_to_file(void* self, const char* text, std::size_t size) {
    if (kept_text == nullptr)
      return static_cast<ssize_t>(
          std::fwrite(text, 1, size, static_cast<Diversion*>(self)->real_file_));
    kept_text->append(text, size);
    return static_cast<ssize_t>(size);
  }

  std::streamsize xsputn(const char* text, std::streamsize size) override {
    if (kept_text == nullptr) return real_buffer_ != nullptr ? real_buffer_->sputn(text, size) : 0;
    kept_text->append(text, size);
    return size;
  }

  int_type overflow(int_type letter) override {
    const char text = traits_type::to_char_type(letter);
    return letter == traits_type::eof() || xsputn(&text, 1) == 1 ? 0 : traits_type::eof();
  }

  std::mutex mutex_;
  int users_ = 0;
  FILE* file_;
  FILE* real_file_ = nullptr;
  std::streambuf* real_buffer_ = nullptr;
};

}  // namespace

Complaints::Complaints() {
  Diversion::instance().join();
  kept_text = &text_;
}

Complaints::~Complaints() {
  kept_text = nullptr;
  Diversion::instance().leave();
}

std::vector<std::string> Complaints::lines() const {
  std::vector<std::string> found;
  std::istringstream text(text_);
  for (std::string line; std::getline(text, line);) {
    if (!line.empty() && (found.empty() || found.back() != line)) found.push_back(line);
  }
  return found;
}

}  // namespace damascene::detail
