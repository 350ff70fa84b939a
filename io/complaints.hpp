#pragma once
#include <string>
#include <vector>

namespace damascene::detail {

/// While a `Complaints` lives, it keeps what its own thread prints to `stderr` and `std::cerr`.
/// OpenCV lets libjpeg and libpng print there, and passes on nothing. Other threads print as usual.
class Complaints {
 public:
  Complaints();
  Complaints(const Complaints&) = delete;
  Complaints& operator=(const Complaints&) = delete;
  ~Complaints();

  std::vector<std::string> lines() const;

 private:
  std::string text_;
};

}  // namespace damascene::detail
