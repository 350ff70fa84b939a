#include <nlohmann/json.hpp>

#include "tests/support/maps.hpp"
#include "tests/support/program.hpp"

namespace damascene::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class CliScoring : public ProgramTest {
 protected:
  void SetUp() override {
    folder.write("maps/a.pgm", pgm_of(lines({{12, 0.6F}})));
    folder.write("truth/a.pgm", pgm_of(lines({{10, 1}})));
  }

  json run_json(const std::string& arguments) const {
    const Outcome outcome = run(arguments + " --json");
    EXPECT_EQ(outcome.status, 0) << arguments << ": " << outcome.err;
    return json::parse(outcome.out);
  }

  /// Writes an image of a step edge between two colours, in the official archive's layout.
  void write_archive(const std::string& split) const {
    const Array<float, 3> photo({40, 60, 3});
    for (Index pixel = 0; pixel < 40 * 60; ++pixel)
      photo.data()[3 * pixel + (pixel % 60 < 30 ? 0 : 2)] = 0.8F;
    folder.write("BSR/BSDS500/data/images/" + split + "/7.ppm", ppm_of(photo));
    folder.write("BSR/BSDS500/data/groundTruth/" + split + "/7.pgm",
                 pgm_of(lines({{30, 1}}, {40, 60})));
  }
};

TEST_F(CliScoring, ScoreRecordsItsSettings) {
  EXPECT_EQ(run_json("score maps truth")["ods"], 0);
  for (const std::string distance : {"2px", "2", "0.06"})
    EXPECT_EQ(run_json("score maps truth --max-dist " + distance)["ods"], 1);
  const json result =
      run_json("score --nms maps truth --thresholds 7 --no-thin --max-dist 0.5px -o out");
  EXPECT_EQ(result["images"], 1);
  EXPECT_EQ(result["protocol"], "standard");
  EXPECT_EQ(result["tolerance"], "0.5 px");
  EXPECT_EQ(result["truth_read_as"], "lines");
  EXPECT_EQ(run_json("score --ignore 7,-2 --ignore 9 maps truth")["settings"]["ignore"],
            json({7, -2, 9}));
  expect_refusal(2, "score maps truth --ignore void", "--ignore");
  EXPECT_EQ(result["settings"],
            json::parse(R"({"thresholds": 7, "max_dist": 0.5, "max_dist_unit": "pixels", "nms": 1,
      "thin": false, "invert": false, "predictions": "maps", "ground_truth": "truth"})"));
  EXPECT_EQ(json::parse(bytes_of(folder / "out/result.json")), result);
  EXPECT_EQ(run_json("score maps truth --nms=2")["settings"]["nms"], 2);
}

TEST_F(CliScoring, AResultFolderIsReplacedOnlyForTheSameMaps) {
  ASSERT_EQ(run("score maps truth -o out --pictures").status, 0);
  const Outcome again = run("score maps/ ./truth -o out --thresholds 5");
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.err, HasSubstr("removed out/pictures/a.matches.png"));
  folder.write("others/a.pgm", pgm_of(lines({{11, 0.6F}})));
  expect_refusal(2, "score others truth -o out", "out/result.json was written for another input");
  EXPECT_EQ(run("score others truth -o out --overwrite").status, 0);
  folder.write("result.json", "mine");
  expect_refusal(2, "score maps truth -o .", "./result.json has no record");
  write_archive("val");
  expect_refusal(2, "bsds BSR -o out", "--overwrite");

  expect_refusal(2, "table out -o out/eval_bdry.txt", "would replace the input");
  expect_refusal(2, "table . out -o out/../out/per_image.csv", "would replace the input");
  EXPECT_EQ(run("table out -o result.json").status, 0);
  EXPECT_THAT(run("table out -o /dev/stdout").out, HasSubstr("ODS"));
}

TEST_F(CliScoring, ScorePrintsFiguresToStdoutAndWarningsToStderr) {
  const Outcome outcome = run("score maps truth --invert --quiet");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex(
                  "^1 image, 99 thresholds.*inverted\nBoundaries  ODS 0\\.[0-9]{4}  OIS"));
  EXPECT_THAT(outcome.err, HasSubstr("--invert"));
  expect_refusal(2, "score maps truth --max-dist far", "--max-dist");
  expect_refusal(1, "score maps truth --json >/dev/full", "standard output");
  EXPECT_THAT(run("score maps truth --max-dist 0.75").err, HasSubstr("75 % of the diagonal"));
  folder.write("truth/b.pgm", pgm_of(lines({})));
  expect_refusal(1, "score maps truth -o out", "1 of 2 images is missing (b), and --subset");
  EXPECT_THAT(run("score maps truth --subset").out, HasSubstr("1 image (a subset of 2)"));
  EXPECT_EQ(run_json("score maps truth --subset")["subset_of"], 2);
}

TEST_F(CliScoring, BsdsTakesAnyLevelOfTheArchive) {
  write_archive("val");
  const json whole = run_json("bsds . --max-dist 2px --model classic -o out");
  EXPECT_GT(whole["ods"], 0.9);
  EXPECT_EQ(whole["settings"]["model"], "classic");
  EXPECT_TRUE(exists(folder / "out/eval_bdry.txt"));
  for (const std::string root : {"BSR", "BSR/BSDS500/", "BSR/BSDS500/data",
                                 "BSR/BSDS500/data/images", "BSR/BSDS500/data/groundTruth/val/"}) {
    EXPECT_EQ(run_json("bsds " + root + " --max-dist 2px --model classic")["ods"], whole["ods"])
        << root;
  }
  write_archive("train");
  EXPECT_EQ(run_json("bsds BSR/BSDS500/data/images/train --map local")["settings"]["split"],
            "train");
  expect_refusal(2, "bsds BSR/BSDS500/data/images/train --split val", "is the split train");
  expect_refusal(1, "bsds BSR --split test", "found no images/test");
  expect_refusal(1, "bsds maps", "maps: found no images/val");
}

TEST_F(CliScoring, ScoreTakesAProtocolLabelImagesAndDrawsPictures) {
  EXPECT_EQ(run_json("score maps truth --protocol nyud")["settings"]["max_dist"], 0.011);
  expect_refusal(2, "score maps truth --protocol nyud --max-dist 2", "excludes");
  EXPECT_EQ(run_json("score maps truth --nms-bytes")["settings"]["nms"], 1);
  EXPECT_EQ(run_json("score truth truth --truth labels --predictions labels")["vi_splits"], 0);
  expect_refusal(2, "score maps truth --pictures", "--output");
  folder.write("out/pictures/a.png", "the user's");
  run_json("score maps truth --pictures -o out");
  EXPECT_THAT(bytes_of(folder / "out/pictures/a.matches.png"), testing::StartsWith("\x89PNG"));
  run_json("score maps truth -o out");
  EXPECT_FALSE(exists(folder / "out/pictures/a.matches.png"));
  EXPECT_EQ(bytes_of(folder / "out/pictures/a.png"), "the user's");
}

TEST_F(CliScoring, TableNamesSingleResultsAndReadsReleasedOnes) {
  run_json("score maps truth --max-dist 2px -o runs/near");
  folder.write("far/a.pgm", pgm_of(lines({{20, 0.6F}})));
  run_json("score far truth --max-dist 2px -o runs/far");
  const std::string released = "'" RELEASED_RESULT "'";
  const Outcome outcome = run("table runs " + released + " --label Old");
  EXPECT_THAT(
      outcome.out,
      testing::ContainsRegex(
          R"(near \| truth, 1 image, distance 2 px \| \*\*1.000.*far.*Old .*19 thresholds \| 0.851 \| 0.851 \| 0.576 \| 0.550)"));
  EXPECT_THAT(outcome.err, HasSubstr("cannot be compared"));
  const Outcome wide = run("table runs " + released + " --side-by-side");
  EXPECT_THAT(wide.out, testing::ContainsRegex("Method . ODS .* ODS "));
  EXPECT_THAT(wide.err, testing::Not(HasSubstr("cannot be compared")));
  ASSERT_EQ(run("table runs -o t.tex").status, 0);
  EXPECT_THAT(bytes_of(folder / "t.tex"), testing::StartsWith("\\begin{tabular}"));
  expect_refusal(2, "table runs --label x", "--label");
  expect_refusal(1, "table runs --against x", "near, far");
}

TEST_F(CliScoring, PlotOverlaysRunsAndOfficialResults) {
  run_json("score maps truth --max-dist 2px -o ours");
  folder.write("theirs/eval_bdry.txt", "  0.5 0.6 0.7 0.646 0.6 0.7 0.646 0.3 \r\n");
  folder.write("theirs/eval_bdry_thr.txt", "0.25 0.8 0.5 0.615\r\n0.5 0.6 0.7 0.646\r\n\r\n");
  ASSERT_EQ(run("plot theirs/ ours -o both.svg --human --title Both").status, 0);
  EXPECT_THAT(bytes_of(folder / "both.svg"),
              testing::ContainsRegex("Both.*F=0.9.*points=\"460.0,270.0 360.0,170.0 \".*Humans.*F "
                                     "= 0.646] theirs<.*F = 1.000] ours<"));
  ASSERT_EQ(run("plot --label 'a<b' ours -o one.svg").status, 0);
  EXPECT_THAT(bytes_of(folder / "one.svg"), HasSubstr("] a&lt;b<"));
  expect_refusal(1, "plot maps -o none.svg", "maps/eval_bdry.txt");
  expect_refusal(2, "plot ours -o plot.png", ".svg");
}

}  // namespace
}  // namespace damascene::test
