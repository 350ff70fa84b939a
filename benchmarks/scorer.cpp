#include <cstdlib>

#include <benchmark/benchmark.h>

#include <damascene/bsds.hpp>

#include "benchmarks/harness.hpp"

namespace damascene::bench {

void add_scorer() {
  const auto run = [](benchmark::State& state) {
    // On these maps, the official matcher alone takes this long on one core at 99 thresholds.
    constexpr double official_seconds_per_image = 88;
    const char* variable = std::getenv("DAMASCENE_DATA");
    const std::filesystem::path data = variable != nullptr ? variable : "";
    if (variable == nullptr || !exists(data / "berkeley-val")) {
      state.SkipWithError("DAMASCENE_DATA does not name a folder with berkeley-val");
      return;
    }
    double images = 0;
    while (state.KeepRunning()) {
      images += static_cast<double>(
          bsds::score(data / "berkeley-val", data / "BSDS500/data/groundTruth/val", {.threads = 1})
              .images.size());
    }
    state.counters["times_official"] = {images * official_seconds_per_image,
                                        benchmark::Counter::kIsRate};
  };
  benchmark::RegisterBenchmark("score/val_on_one_core", run)
      ->UseRealTime()
      ->Unit(benchmark::kSecond);
}

}  // namespace damascene::bench
