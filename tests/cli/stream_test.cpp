#include "tests/support/large_photo.hpp"
#include "tests/support/program.hpp"

namespace damascene::test {
namespace {

class Streams : public ProgramTest {
 protected:
  /// Makes frames of several sizes and kinds, and the maps that each gives alone.
  Streams() {
    for (Index number = 0; number < 4; ++number) {
      const std::string frame = number == 2 ? pgm_of(lines({{9, 1}}))
                                            : ppm_of(synthetic_photo(40 - 7 * number, 45, number));
      folder.write("frame", frame);
      frames += frame;
      maps += run("detect frame -o - --map soft").out;
    }
  }

  Outcome stream(const std::string& bytes) const {
    folder.write("video", bytes);
    return run("detect - -o - --stream --map soft -q <video");
  }

  std::string frames;
  std::string maps;
};

TEST_F(Streams, GiveEachFramesMapInOrderUpToOneThatIsCutOff) {
  const Outcome whole = stream(frames + frames + frames);
  EXPECT_EQ(std::pair(whole.status, whole.err), std::pair(0, std::string()));
  EXPECT_TRUE(whole.out == maps + maps + maps);
  for (const auto& [rest, cause] :
       {std::pair(frames.substr(0, 100), "frame 5: the frame is cut off"),
        {"P6 4", "frame 5: the frame is cut off"},
        {"GIF89a", "frame 5: the frame is no binary PPM"},
        {"P5 1 1 9 a" + frames, "frame 5: the PNM is damaged"},
        {"P6 99999 99999 255 ", "frame 5: the image is 99999x99999"}}) {
    const Outcome outcome = stream(frames + rest);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, testing::HasSubstr(cause));
    EXPECT_TRUE(outcome.out == maps) << cause;
  }
  EXPECT_EQ(stream("").status, 0);
  expect_refusal(2, "detect video -o - --stream", "reads stdin and writes stdout");
  expect_refusal(2, "detect - -o - --stream --format png <video", "as PGM");
}

TEST_F(ProgramTest, AStreamTakesItsWorkingSizeFromItsFirstFrameThatShowsSomething) {
  const Array<float, 3> photo = large_photo(), drawing(photo.shape());
  const std::string black = ppm_of(drawing);
  std::fill_n(drawing.data(), drawing.size() / 2, 1);
  const std::string frames = ppm_of(photo) + ppm_of(drawing);
  folder.write("video", frames);
  const std::string reduced = run("detect - -o - --stream --size 640 <video").out;
  folder.write("video", black + frames);
  const Outcome outcome = run("detect - -o - --stream <video");
  EXPECT_FALSE(reduced.empty());
  EXPECT_TRUE(outcome.out.ends_with(reduced)) << outcome.err;
}

TEST_F(ProgramTest, AStreamEndsAtABadFrameWhileItsSourceIsStillOpen) {
  folder.write("frame", "P5 1 1 9 a");
  // The program holds the pipe's other end itself, so that its input never ends.
  const Outcome outcome =
      run("detect - -o - --stream <&3", "mkfifo live; exec 3<>live; cat frame >&3; timeout 100");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::HasSubstr("frame 1: the PNM is damaged"));
}

TEST_F(ProgramTest, AStreamRunsBetweenTwoFfmpegsAsInTheManual) {
  if (std::system("command -v ffmpeg >/dev/null") != 0) GTEST_SKIP() << "no ffmpeg";
  const Outcome outcome =
      run("detect - -o - --stream >&3 3>&-; } 3>&1 | ffmpeg -v error -f image2pipe -c:v pgm -i - "
          "-f rawvideo edges.raw",
          "ffmpeg -v error -f lavfi -i testsrc=64x48:d=0.2 -f image2pipe -c:v ppm - | {");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const std::string pixels = bytes_of(folder / "edges.raw");
  EXPECT_EQ(pixels.size(), 5 * 64 * 48);
  EXPECT_THAT(std::ranges::count(pixels, 0),
              testing::AllOf(testing::Gt(5 * 64 * 24), testing::Lt(5 * 64 * 47)));
}

}  // namespace
}  // namespace damascene::test
