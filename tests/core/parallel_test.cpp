#include <sys/wait.h>
#include <unistd.h>

#include <numeric>
#include <thread>

#include "core/for_each.hpp"
#include "tests/support/support.hpp"

namespace damascene::test {
namespace {

using testing::Each;

/// The largest number of threads is more than most machines have cores.
class Threads : public testing::TestWithParam<int> {
 protected:
  Context context{ContextOptions{.backend = Backend::cpu, .threads = GetParam()}};
};
INSTANTIATE_TEST_SUITE_P(, Threads, testing::Values(1, 2, 5, 48));

TEST_P(Threads, RunEachIndexOnce) {
  for (const Index count : {0, 1, 3, 47, 1000}) {
    std::vector<int> visits(count);
    detail::parallel_for(context, count, [&](Index index) { ++visits.at(index); });
    EXPECT_THAT(visits, Each(1));
  }
}

TEST_P(Threads, RunEachIndexOnceInsideAnotherLoop) {
  std::vector<int> visits(7 * 30);
  detail::parallel_for(GetParam(), 7, [&](Index outer) {
    detail::parallel_for(GetParam(), 30, [&](Index inner) { ++visits.at(outer * 30 + inner); });
  });
  EXPECT_THAT(visits, Each(1));
}

TEST_P(Threads, WorkInAForkedChild) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "the sanitizers' own locks do not survive a fork";
#endif
  const auto sum = [&] {
    std::atomic<Index> total = 0;
    detail::parallel_for(context, 1000, [&](Index index) { total += index; });
    return total.load();
  };
  ASSERT_EQ(sum(), 499500);
  const pid_t child = fork();
  if (child == 0) _exit(sum() == 499500 ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_P(Threads, StartAStepOnlyWhenTheOneBeforeIsDone) {
  constexpr int steps = 200;
  constexpr Index count = 301;
  std::vector<int> values[2] = {std::vector<int>(count), std::vector<int>(count)};
  detail::parallel_steps(context, steps, count, 4, [&](int step, Index first, Index end) {
    if ((step + first) % 97 == 0) std::this_thread::yield();
    const int least = std::ranges::min(values[step % 2]);
    for (Index i = first; i < end; ++i) values[(step + 1) % 2].at(i) = least + 1;
  });
  EXPECT_THAT(values[steps % 2], Each(steps));
}

TEST_P(Threads, RethrowWhatAStepThrows) {
  EXPECT_ERROR(Error, "third",
               detail::parallel_steps(context, 5, 100, 1, [](int step, Index first, Index) {
                 if (step == 2 && first == 50) throw Error("third");
               }));
}

TEST_P(Threads, HaveAlignedScratchOfTheirOwn) {
  constexpr Index size = 101;
  std::vector<Index> intact(500);
  detail::parallel_with_scratch(context, std::ssize(intact), size * sizeof(Index),
                                [&](Index index, void* scratch) {
                                  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(scratch) % 64, 0U);
                                  auto* values = static_cast<Index*>(scratch);
                                  std::fill_n(values, size, index);
                                  std::this_thread::yield();
                                  intact[index] = std::count(values, values + size, index);
                                });
  EXPECT_THAT(intact, Each(size));
}

TEST_P(Threads, VisitEachElementOnceAndFindEachPlanesMaximum) {
  for (const Shape<3>& shape : {Shape<3>{1, 1, 70001}, {300, 1, 1}, {3, 129, 7}, {2, 3, 128}}) {
    const Array<int, 3> visits(shape);
    const View<int, 3> view = visits;
    std::vector<std::uint64_t> maxima(shape[0]);
    const auto visit = [=](Index plane, Index y, Index x) -> std::uint64_t {
      ++view(plane, y, x);
      return plane + y * shape[2] + x;
    };
    detail::cpu::for_each(context, shape, visit);
    detail::cpu::raise_maxima(context, shape, visit, maxima.data());
    EXPECT_THAT(values_of(visits), Each(2));
    std::vector<std::uint64_t> expected(shape[0]);
    std::iota(expected.begin(), expected.end(), shape[1] * shape[2] - 1);
    EXPECT_EQ(maxima, expected);
  }
}

TEST_P(Threads, CopyAndFillLargeBlocks) {
  constexpr Index size = 600001;
  const auto source = random_array(Shape<1>{size}, 1);
  const Array<float, 1> block(context, {size});
  copy(context, source, block);
  EXPECT_EQ(max_difference(block, source), 0);

  copy(context, block.slice(0, 0, size - 5), block.slice(0, 5, size - 5));
  EXPECT_EQ(max_difference(block.slice(0, 5, size - 5), source.slice(0, 0, size - 5)), 0);

  detail::fill_bytes(context, block.slice(0, 1, size - 2), 0);
  EXPECT_EQ(count_nonzero(values_of(block)), 2);
}

}  // namespace
}  // namespace damascene::test
