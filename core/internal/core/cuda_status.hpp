// What CUDA looks like on this machine and, in words, what keeps it from working.
#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include "core/launch_plan.hpp"

namespace damascene::detail {

struct CudaInstallation {
  /// Versions are 1000 x major + 10 x minor. 0: a build without CUDA, or no driver.
  int runtime_version = 0;
  int driver_version = 0;
  std::string architectures;  ///< As CMake lists them, such as "75-real 90".
  int cards = 0;
  bool is_forked = false;  ///< From a process in which CUDA had started.
  std::string failure;     ///< CUDA's words where it could not count the cards.
};

struct CardStatus {
  int number = 0;
  DeviceLimits limits;
  std::size_t total_bytes = 0;
  std::size_t free_bytes = 0;
  bool has_code = true;
  bool has_memory_pools = true;
  bool too_full_to_open = false;
  std::string failure;  ///< CUDA's words where it could not open the card for another reason.
};

/// These three exist in CUDA builds only. The second makes the card current.
CudaInstallation probe_installation();
CardStatus probe_card(int number);
/// Opens no card. 0 where the driver does not say.
std::vector<std::size_t> free_memory_of_cards(int cards);

/// Returns the numbers of the first `most` cards that work, and adds why it passed over others.
std::vector<int> usable_cards(std::size_t most, std::vector<std::string>& problems);

/// The cards' numbers, the one with the most free memory first.
std::vector<int> by_free_memory(const std::vector<std::size_t>& free_bytes);

/// Returns whether DAMASCENE_SYNC=1 asks to wait after each launch, so that a fault names its
/// kernel.
bool waits_after_launches();

std::string version_text(int version);

/// The cause and its cure, or nothing where all is well.
std::string installation_problem(const CudaInstallation& installation);
std::string card_problem(const CudaInstallation& installation, const CardStatus& card);
/// Says so where the card works, but has too little memory free for an ordinary photograph.
std::string memory_problem(const CardStatus& card);

}  // namespace damascene::detail
