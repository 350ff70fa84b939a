#include <damascene/results.hpp>

#include "bsds/bootstrap.hpp"
#include "bsds/summary.hpp"
#include "tests/support/shared_data.hpp"

namespace damascene::test {
namespace {

using bsds::Result;
using bsds::TableFormat;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// Image i has 1,000 true pixels and as many detections, of which `paired(i)` match at the middle
/// threshold. So ODS is their mean fraction.
template <class Paired>
Result result_of(std::string name, int images, const Paired& paired, Index annotators = 1) {
  std::vector<bsds::ImageCounts> counts;
  for (int i = 0; i < images; ++i) {
    const Index hits = paired(i);
    counts.push_back({std::to_string(2018 + i),
                      {{hits, 1000, hits, 2000}, {hits, 1000, hits, 1000}, {0, 1000, 0, 0}},
                      {},
                      annotators});
  }
  return {std::move(name), bsds::summarise(counts, {0.25, 0.5, 0.75})};
}

Index uneven(int image) {
  return image % 2 == 0 ? 500 : 900;
}

class Results : public testing::Test {
 protected:
  Results() {
    folder.write("papers/A_b_bdry.txt", "  0.8 0.7 0.747 0.8 0.75 0.774 0.9\n");
    folder.write("papers/A_b_bdry_thr.txt", "0.9 0.5 0.643\n0.8 0.7 0.747\n");
    folder.write("papers/C_bdry.txt",
                 "\xef\xbb\xbf"
                 "0.6 0.6 0.6 0.6 0.6 0.6 0.5\r");
    folder.write("papers/C_bdry_thr.txt", "0.7 0.5 0.583\r0.6 0.6 0.6\r");
  }

  std::vector<Result> beside_papers(const Result& own) const {
    std::vector<Result> results = bsds::read_results(folder / "papers");
    results.push_back(own);
    return results;
  }

  TemporaryFolder folder;
  Result plain = result_of("plain", 100, uneven);
  Result better = result_of("better", 100, [](int image) { return uneven(image) + 10; });
};

TEST_F(Results, GetTheIntervalOfAMeanAndAPairedOneThatIsExactForAConstantGain) {
  // The shares are 0.7 +- 0.2, so their mean's standard error is 0.02.
  const bsds::Interval interval = bsds::middle_of(bsds::resampled_ods(plain.scores)).value();
  EXPECT_NEAR(interval.low, 0.7 - 1.96 * 0.02, 0.004);
  EXPECT_NEAR(interval.high, 0.7 + 1.96 * 0.02, 0.004);
  const bsds::Rendering table = bsds::table({plain, better}, {.against = "plain"});
  EXPECT_THAT(table.text,
              testing::MatchesRegex(
                  "\\| Method \\| ODS \\| 95 % interval \\| Against plain \\| Paired 95 % interval "
                  "\\| OIS \\| AP \\| Protocol \\| Tolerance \\|\n[-:|]+\n"
                  "\\| plain \\| 0.700 \\| 0.66. to 0.7.. \\|  \\|  \\| 0.700 .*\n"
                  "\\| better \\| \\*\\*0.710\\*\\* .* \\+0.010 \\| \\+0.010 to \\+0.010 .*\n"));
  EXPECT_THAT(table.warnings, IsEmpty());
  EXPECT_THAT(bsds::table({plain, better}, {TableFormat::latex, "better"}).text,
              HasSubstr("& $-$0.010 to $-$0.010 &"));
  EXPECT_ERROR(InvalidArgument, "they are plain, better",
               bsds::table({plain, better}, {.against = "best"}));
}

TEST_F(Results, KeepTheirCountsInAFolder) {
  plain.scores.options.thresholds = 3;
  plain.scores.images[0].name = "=a, \"b\"\n";
  bsds::write_results(folder / "runs/plain", plain.scores);
  const auto csv = [](const std::vector<Result>& results) {
    return bsds::table(results, {TableFormat::csv});
  };
  const Result stored = bsds::read_results(folder / "runs").at(0);
  EXPECT_EQ(csv({stored, plain}).text, csv({plain, plain}).text);

  bsds::write_results(folder / "runs/better", better.scores);
  folder.write("runs/plain/counts.txt", bytes_of(folder / "runs/better/counts.txt"));
  const bsds::Rendering stale = bsds::table(bsds::read_results(folder / "runs/plain/"));
  EXPECT_THAT(stale.text, Not(HasSubstr("interval")));
  EXPECT_THAT(stale.warnings, ElementsAre(HasSubstr("counts.txt does not belong")));
  folder.write("runs/plain/result.json", "{\"version\": 1");
  EXPECT_ERROR(FileError, "result.json: the file is damaged", bsds::read_results(folder / "runs"));
}

TEST_F(Results, WithAHugeCountOrEndlessNestingAreRefused) {
  bsds::write_results(folder / "run", plain.scores);
  const std::string sound = bytes_of(folder / "run/result.json"), count = R"("images": 100)";
  const auto read_with = [&](const std::string& value) {
    folder.write("run/result.json", std::string(sound).replace(sound.find(count), count.size(),
                                                               R"("images": )" + value));
    return bsds::read_results(folder / "run").at(0).scores.images.size();
  };
  for (const char* value : {"99999999999", "1e300", "-1"})
    EXPECT_ERROR(FileError, "result.json: result: the number of images is", read_with(value));
  EXPECT_ERROR(FileError, "result.json: its JSON is past the limit of 32 levels",
               read_with(std::string(300000, '[') + std::string(300000, ']')));
  EXPECT_ERROR(FileError, "must be from 0 to 100000", read_with("100001"));
  std::string rows = "image,annotators\n";
  for (int image = 0; image < 100001; ++image) rows += "a,1,\n";
  folder.write("run/per_image.csv", rows);
  EXPECT_EQ(read_with("100001"), 100001);
}

TEST_F(Results, OnOtherImagesOrWithOtherSettingsAreNeverMarkedAgainstEachOther) {
  std::vector<Result> others(7, better);
  others[0].scores.images.pop_back();
  others[1].scores.images[7].name = "another";
  others[2].scores.images[7].counts[0].truth += 1;
  others[3].scores.options.max_distance = 0.011;
  others[4].scores.options.thin = false;
  others[5].scores.is_crisp = true;
  others[6].scores.images_left_out = 20;
  const char* labels[] = {"99 images",   "ground truth 2",    "ground truth 2",   "distance 0.011",
                          "not thinned", "100 images, crisp", "100 images of 120"};
  for (std::size_t i = 0; i < others.size(); ++i) {
    const bsds::Rendering table = bsds::table({plain, others[i]}, {.against = "plain"});
    EXPECT_THAT(table.text,
                AllOf(HasSubstr(labels[i]), Not(HasSubstr("**")), Not(HasSubstr("Against"))));
    EXPECT_THAT(table.warnings, ElementsAre(HasSubstr(labels[i]), HasSubstr("against plain")));
    EXPECT_THAT(bsds::plot({plain, others[i]}).text, HasSubstr(labels[i]));
  }
}

TEST_F(Results, KeepTheirProtocolAndSubsetInAFolder) {
  plain.scores.is_crisp = true;
  plain.scores.images_left_out = 20;
  plain.scores.options = {.thresholds = 3, .max_distance = 2, .max_distance_in_pixels = true};
  bsds::write_results(folder / "plain", plain.scores);
  const std::vector<Result> stored = bsds::read_results(folder / "plain");
  EXPECT_THAT(bsds::table(stored).text, HasSubstr("| crisp | 2 px | 100 of 120 |"));
  EXPECT_THAT(bsds::table(stored, {TableFormat::csv}).text, HasSubstr(",crisp,2 px,100 of 120\n"));
  EXPECT_THAT(bsds::plot(stored).text,
              HasSubstr("100 images of 120, distance 2 px, 3 thresholds, crisp"));
}

TEST_F(Results, SideBySideShareARowAndAreRankedInEachGroup) {
  std::vector<Result> results{plain, better, better, plain, plain};
  std::swap(results[2].name, results[3].name);
  results[4].name = "third";
  for (std::size_t i = 2; i < 5; ++i) results[i].scores.is_crisp = true;
  const bsds::Rendering table = bsds::table(results, {.against = "plain", .side_by_side = true});
  EXPECT_THAT(table.warnings, IsEmpty());
  EXPECT_THAT(
      table.text,
      testing::MatchesRegex(
          "[ |]*100 images \\(standard protocol, tolerance 0.0075\\)[ |]*100 images, crisp "
          "\\(crisp protocol, tolerance 0.0075\\)[ |]*\n[-:|]*\n\\| Method \\| ODS .* ODS .*\n"
          "\\| plain \\| 0.700 .* \\*\\*0.710\\*\\* \\| 0.670 .*\n"
          "\\| better \\| \\*\\*0.710\\*\\* .* \\+0.010 .* −0.010 .*\n"
          "\\| third [ |]* 0.700 .*\n"));
  EXPECT_THAT(bsds::table(results, {.format = TableFormat::csv, .side_by_side = true}).text,
              AllOf(HasSubstr(R"(,"100 images, crisp: ods",)"), HasSubstr("\n\"third\",,,")));
}

TEST_F(Results, CompareWithPublishedCurvesOnlyOnTheProtocolsTestSet) {
  EXPECT_EQ(bsds::table(bsds::read_results(folder / "papers")).text,
            "| Method | ODS | OIS | AP | Protocol | Tolerance |\n|---|--:|--:|--:|--:|--:|\n"
            "| A\\_b | **0.747** | **0.774** | **0.900** | standard | 0.0075 |\n"
            "| C | 0.600 | 0.600 | 0.500 | standard | 0.0075 |\n");
  Result own = result_of(
      "own", 200, [](int) { return 800; }, 5);
  const bsds::Rendering together = bsds::table(beside_papers(own), {.against = "C"});
  EXPECT_THAT(together.text,
              HasSubstr("| own | **0.800** | 0.800 to 0.800 | +0.200 | **0.800** |"));
  EXPECT_THAT(together.warnings, IsEmpty());
  own.scores.images.resize(100);
  EXPECT_THAT(bsds::table(beside_papers(own)).text,
              AllOf(HasSubstr("| A\\_b | BSDS500 test, 200 images | **0.747**"),
                    HasSubstr("| own | BSDS500, 100 images | 0.800")));

  own = result_of("own", 654, uneven);
  own.scores.options.max_distance = 0.011;
  EXPECT_THAT(bsds::plot(beside_papers(own), {.protocol = bsds::Protocol::nyud}).warnings,
              IsEmpty());
  EXPECT_THAT(bsds::plot(beside_papers(own)).warnings, ElementsAre(HasSubstr("NYUDv2")));
}

TEST_F(Results, AreReadSinglyByAnyOfTheirNamesAndNeverInPart) {
  for (const char* name : {"papers/C_bdry.txt", "papers/C_bdry_thr.txt", "papers/C"}) {
    const Result result = bsds::read_results(folder / name).at(0);
    EXPECT_EQ(result.name, "C");
    EXPECT_EQ(result.scores.curve.size(), 2);
    EXPECT_EQ(result.scores.ap, 0.5);
  }
  for (const auto& [text, cause] : {std::pair{"0.5 0.5 0.5\n0.4 0.6\n", "row 2 has 2 numbers"},
                                    {"0,5 0,5 0,5\n", "row 1 holds something that is no number"},
                                    {"70 50 58\n", "row 1 does not hold a recall"}}) {
    folder.write("papers/C_bdry_thr.txt", text);
    EXPECT_ERROR(FileError, std::string("C_bdry_thr.txt: ") + cause,
                 bsds::read_results(folder / "papers"));
  }
  std::filesystem::remove(folder / "papers/C_bdry.txt");
  EXPECT_ERROR(FileError, "C_bdry.txt", bsds::read_results(folder / "papers"));
}

TEST_F(Results, NeedAWholeSummaryButNoneOfTheOtherFiles) {
  for (const char* row :
       {"0.77 0.80 0.785 0.81 0.80 0.805", "0.3 0.77 0.80 0.785 0.81 0.80 0.805"}) {
    folder.write("papers/C_bdry.txt", row);
    EXPECT_ERROR(FileError, "C_bdry.txt: row 1", bsds::read_results(folder / "papers"));
  }
  for (const std::string name : {"per_image.csv", "counts.txt"}) {
    bsds::write_results(folder / "plain", plain.scores);
    folder.write("plain/" + name, "{}");
    const bsds::Rendering table = bsds::table(bsds::read_results(folder / "plain"));
    EXPECT_THAT(table.text, HasSubstr("| plain | 0.700 |"));
    EXPECT_THAT(table.warnings, ElementsAre(AllOf(HasSubstr(name), HasSubstr("left out"))));
  }
}

TEST_F(Results, HaveTheHumanPointOnlyOnBsdsOrOnRequest) {
  const Result on_bsds = result_of("a", 3, uneven, 4);
  EXPECT_THAT(bsds::plot({on_bsds}).text, HasSubstr("Humans"));
  EXPECT_THAT(bsds::plot({on_bsds}, {.human = false}).text, Not(HasSubstr("Humans")));
  EXPECT_THAT(bsds::plot({plain}).text, Not(HasSubstr("Humans")));
  EXPECT_THAT(bsds::plot({plain}, {"<b>", true}).text,
              AllOf(HasSubstr("Humans"), HasSubstr(">&lt;b&gt;<")));
}

TEST_F(Results, KeepNamesAsTextInEveryFormat) {
  plain.name = "=[a]_1|\\x{}%&<b>--\n";
  EXPECT_THAT(bsds::table({plain}).text, HasSubstr(R"(| =\[a\]\_1\|\\x{}%&amp;&lt;b&gt;--  |)"));
  EXPECT_THAT(
      bsds::table({plain}, {TableFormat::latex}).text,
      HasSubstr(
          R"(={[}a]\_1\textbar{}\textbackslash{}x\{\}\%\&\textless{}b\textgreater{}-{}-  &)"));
  EXPECT_THAT(bsds::table({plain}, {TableFormat::csv}).text,
              HasSubstr("\n\"'" + plain.name + "\",\"100 images\",0.700000,"));
}

TEST(PublishedCurves, AreReadAsTheyAre) {
  NEEDS_DATA("published-curves");
  const std::vector<Result> results = bsds::read_results(data_path("published-curves"));
  EXPECT_EQ(results.size(), 24);
  EXPECT_THAT(bsds::table(results).text,
              AllOf(HasSubstr("| HED | 0.788 | 0.808 | 0.840 |"),
                    HasSubstr("| RCF-ResNet101 | **0.819** | **0.836** | 0.847 |")));
}

}  // namespace
}  // namespace damascene::test
