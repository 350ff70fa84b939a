// This file tells from a whole data set what its pictures of ground truth hold.
#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "bsds/truth.hpp"
#include "core/interruption.hpp"
#include "core/parallel.hpp"
#include "picture_census.hpp"
#include "text/hints.hpp"
#include "truth_pictures.hpp"

namespace damascene::detail {
namespace {

using Verdict = bsds::PictureCensus::Verdict;

struct PictureVote {
  const Origin* origin;
  Verdict verdict;
  Index outline;
  bool is_telling, is_thick, is_dark, is_mask;
  bool has_zero, lies_on_nodata;
};

/// An `ImageCensus` has what one image's ground truth shows.
struct ImageCensus {
  std::vector<PictureVote> votes;
  bool has_declared_lines = false, has_declared_regions = false;
  Index unlabelled_outline = 0;  ///< So many labelled pixels lie beside unlabelled ones.
  /// Of several masks, these count the pixels that any has, each one's pixels, the pairs of masks
  /// that share a pixel, and those that would if all were the same.
  double covered = 0, marked = 0, shared = 0, shared_if_equal = 0;
};

Index outline_of_unlabelled(const Array<double, 2>& picture) {
  Index length = 0;
  for (Index y = 0; y < picture.shape(0); ++y) {
    for (Index x = 0; x < picture.shape(1); ++x) {
      const bool here = std::isnan(picture(y, x));
      length += (x > 0 && std::isnan(picture(y, x - 1)) != here) ||
                (y > 0 && std::isnan(picture(y - 1, x)) != here);
    }
  }
  return length;
}

void count_overlaps(const Array<float, 2>& depths, ImageCensus& census) {
  if (census.votes.size() < 2 || !std::ranges::all_of(census.votes, &PictureVote::is_mask)) return;
  for (const double depth : bsds::elements_of(depths)) {
    if (std::isnan(depth)) continue;
    census.covered += depth > 0 ? 1 : 0;
    census.marked += depth;
    census.shared += depth * (depth - 1);
  }
  census.shared_if_equal = census.marked * static_cast<double>(census.votes.size() - 1);
}

ImageCensus census_of(const ImageTruth& image, const IgnoredLabels& ignore) {
  ImageCensus census;
  std::optional<Array<std::uint8_t, 2>> mask;
  Array<float, 2> depths;
  for (const TruthReader& reader : image.readers) {
    const std::vector<StoredTruth> all = reader.read();
    for (const auto& [picture, lines, regions, are_outlines] : all) {
      census.has_declared_lines |= !lines.empty() && !are_outlines;
      census.has_declared_regions |= !regions.empty();
      if (picture.empty()) continue;
      if (!mask) mask = image.mask ? image.mask() : Array<std::uint8_t, 2>();
      bsds::mark_unlabelled(picture, {.only_these = ignore.only_these});
      const bool lies_on_nodata = bsds::restore_ground_of_lines(picture);
      if (!lies_on_nodata) bsds::mark_unlabelled(picture, ignore);
      const bool has_zero = std::ranges::count(bsds::elements_of(picture), 0.0) > 0;
      census.unlabelled_outline += outline_of_unlabelled(picture);
      bsds::apply_mask(picture, *mask);
      const bsds::PictureCensus own(picture);
      census.votes.push_back({&reader.origin, own.verdict(), own.outline(), own.is_telling(),
                              own.is_thick(), own.is_dark(), own.values() <= 2, has_zero,
                              lies_on_nodata});
      if (image.readers.size() + all.size() == 2 || own.values() > 2) continue;
      if (depths.empty()) depths = Array<float, 2>(picture.shape());
      if (depths.shape() != picture.shape()) continue;
      const bsds::Lines object = bsds::object_in(picture);
      // Masks can only be compared where all of them are labelled.
      for (Index pixel = 0; pixel < depths.size(); ++pixel)
        depths.data()[pixel] +=
            std::isnan(picture.data()[pixel]) ? NAN : object.data()[pixel] * 1.0F;
    }
  }
  count_overlaps(depths, census);
  return census;
}

ImageCensus census_of(const std::vector<ImageTruth>& images, const IgnoredLabels& ignore,
                      int threads) {
  std::vector<ImageCensus> each(images.size());
  const auto take = [&](Index i) {
    Problems().record([&] { each[i] = census_of(images[i], ignore); });
  };
  // Berkeley's files and vectors say what they hold, so after the first they are not read twice.
  const auto has_pictures = [&](Index i) {
    return std::ranges::any_of(images[i].readers, &TruthReader::is_picture);
  };
  if (!has_pictures(0)) take(0);
  const bool is_declared = each[0].has_declared_lines || each[0].has_declared_regions;
  parallel_long_tasks(threads_or_cores(threads), std::ssize(images), [&](Index i) {
    if (has_pictures(i) || (i > 0 && !is_declared)) take(i);
  });
  ImageCensus all;
  for (const ImageCensus& one : each) {
    all.votes.insert(all.votes.end(), one.votes.begin(), one.votes.end());
    all.has_declared_lines |= one.has_declared_lines;
    all.has_declared_regions |= one.has_declared_regions;
    all.unlabelled_outline += one.unlabelled_outline;
    all.covered += one.covered;
    all.marked += one.marked;
    all.shared += one.shared;
    all.shared_if_equal += one.shared_if_equal;
  }
  return all;
}

void require_plain(const PictureVote& vote) {
  if (vote.verdict == Verdict::gradual) {
    vote.origin->fail(fmt::format(
        "the picture has more than two values, and they change from pixel to pixel, as soft or "
        "anti-aliased ones do; save it without smoothing, or {}, or {}",
        detail::text_of(detail::Hint::say_labels),
        detail::text_of(detail::Hint::say_stored_truth)));
  }
  if (vote.verdict == Verdict::wide_lines) {
    vote.origin->fail(fmt::format("the pictures could hold thick lines or narrow objects; {}",
                                  detail::text_of(detail::Hint::say_which_truth)));
  }
}

/// Each picture votes with the length of its outlines, so that no large area outweighs all lines.
TruthKind kind_by_vote(const std::vector<PictureVote>& votes) {
  std::map<Verdict, Index> lengths;
  for (const PictureVote& vote : votes) lengths[vote.verdict] += vote.outline;
  const Verdict most =
      std::ranges::max_element(lengths, {}, [](auto one) { return one.second; })->first;
  const PictureVote& example = *std::ranges::max_element(
      votes, {}, [&](const PictureVote& vote) { return vote.verdict == most ? vote.outline : -1; });
  require_plain(example);
  for (const PictureVote& vote : votes) {
    if (!vote.is_telling || vote.verdict == most || vote.verdict == Verdict::wide_lines) continue;
    require_plain(vote);
    const bool has_lines = vote.verdict == Verdict::lines;
    vote.origin->fail(fmt::format("the picture has {}, but {} has {}; {}",
                                  has_lines ? "lines" : "filled areas", example.origin->name,
                                  has_lines ? "filled areas" : "lines",
                                  detail::text_of(detail::Hint::say_which_truth)));
  }
  return most == Verdict::areas ? TruthKind::labels : TruthKind::boundaries;
}

/// Annotators mostly mark the same pixels, and objects hardly ever do.
bool are_objects(const ImageCensus& census, bool must_be_plain) {
  if (census.marked == 0) return false;
  if (census.marked < 1.2 * census.covered) return true;
  if (must_be_plain && census.shared < 0.5 * census.shared_if_equal) {
    census.votes.front().origin->fail(fmt::format(
        "an image's masks overlap in part, so each could be an annotator's or an object's; {}",
        detail::text_of(detail::Hint::say_whose_masks)));
  }
  return false;
}

/// Many tools declare 0 as nodata, or use -1, where they mean the ground around the objects.
void check_unlabelled(const ImageCensus& census, TruthReading& reading) {
  Index outline = 0;
  for (const PictureVote& vote : census.votes) outline += vote.outline;
  const bool lacks_ground =
      reading.ignore.values.empty() && std::ranges::none_of(census.votes, &PictureVote::has_zero);
  if (4 * census.unlabelled_outline <= (lacks_ground ? 1 : 16) * outline) return;
  const Origin& origin = *census.votes.front().origin;
  if (!reading.ignore.values.empty()) {
    reading.warnings.push_back(fmt::format(
        "in {} and the like most labels border on ignored pixels, where no boundary counts",
        origin.name));
    return;
  }
  const std::string cause = fmt::format(
      "labels border on nodata or negative values, where no boundary counts; if those are the "
      "ground around the objects, {}",
      detail::text_of(detail::Hint::ignore_nothing));
  if (outline == 0) origin.fail("all " + cause);
  reading.warnings.push_back(fmt::format("in {} and the like many {}", origin.name, cause));
}

std::string description_of(const ImageCensus& census, const TruthReading& reading) {
  const auto any = [&](bool PictureVote::*flag) { return std::ranges::any_of(census.votes, flag); };
  if (reading.kind == TruthKind::stored) return "stored";
  if (reading.kind == TruthKind::objects) return "one mask for each object";
  if (census.votes.empty()) {
    return !census.has_declared_lines    ? "labels"
           : census.has_declared_regions ? "lines and labels"
                                         : "lines";
  }
  if (reading.kind == TruthKind::labels)
    return std::ranges::all_of(census.votes, &PictureVote::is_mask) ? "filled masks" : "labels";
  const bool is_thick = any(&PictureVote::is_thick);
  return fmt::format("{}{}{}lines", is_thick || reading.thins_all_lines ? "the middles of " : "",
                     is_thick ? "thick " : "", any(&PictureVote::is_dark) ? "dark " : "");
}

}  // namespace

TruthReading find_truth_reading(const std::vector<ImageTruth>& images,
                                std::optional<TruthKind> kind, const IgnoredLabels& ignore,
                                int threads) {
  TruthReading reading{kind, ignore, kind == TruthKind::boundaries};
  const ImageCensus census = images.empty() || kind == TruthKind::stored
                                 ? ImageCensus()
                                 : census_of(images, ignore, threads);
  if (!census.votes.empty()) {
    if (!kind) reading.kind = kind_by_vote(census.votes);
    if (reading.kind == TruthKind::labels && are_objects(census, !kind))
      reading.kind = TruthKind::objects;
    // If lines lie on nodata, so does a picture that has none.
    reading.ignore.only_these |= reading.kind == TruthKind::boundaries &&
                                 std::ranges::any_of(census.votes, &PictureVote::lies_on_nodata);
    check_unlabelled(census, reading);
  } else if (!kind && census.has_declared_regions && !census.has_declared_lines) {
    reading.kind = TruthKind::labels;
  }
  reading.description = description_of(census, reading);
  if (census.unlabelled_outline > 0) reading.description += ", in part unlabelled";
  return reading;
}

}  // namespace damascene::detail
