#include "services/upkeep/layout.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <unordered_set>

namespace firn {
namespace {

constexpr double kSmallFill = 0.25;
constexpr size_t kFewestToCompact = 8;
constexpr size_t kMostFilesInRewrite = 4096;
/// Files whose widths are within this factor count as alike.
constexpr size_t kWidthStep = 4;

/// The ends of all the spans cut the order into stretches. A file covers those from `begin` up to `end`.
struct Cover {
  size_t file = 0;
  size_t begin = 0;
  size_t end = 0;
  size_t width = 0;  ///< How many files it overlaps, itself included.
};

/// For each stretch, how many of `covers` have their `edge` at or before it.
std::vector<size_t> EdgesPassed(std::span<const Cover> covers, size_t Cover::* edge, size_t stretches) {
  std::vector<size_t> passed(stretches);
  for (const Cover& cover : covers) ++passed[cover.*edge];
  std::partial_sum(passed.begin(), passed.end(), passed.begin());
  return passed;
}

/// Leaves out constant files. Every stretch is numbered below twice the number of spans.
std::vector<Cover> Covers(std::span<const FileSpan> spans) {
  std::vector<const Value*> ends;
  for (const FileSpan& span : spans) ends.insert(ends.end(), {&span.low, &span.high});
  const auto before = [](const Value* a, const Value* b) { return a->Compare(*b) < 0; };
  std::ranges::sort(ends, before);
  const auto place = [&](const Value& value) -> size_t {
    return std::ranges::lower_bound(ends, &value, before) - ends.begin();
  };
  std::vector<Cover> covers;
  for (size_t file = 0; file < spans.size(); ++file) {
    const Cover cover{file, place(spans[file].low), place(spans[file].high)};
    if (cover.begin < cover.end) covers.push_back(cover);
  }
  const std::vector<size_t> begun = EdgesPassed(covers, &Cover::begin, ends.size());
  const std::vector<size_t> ended = EdgesPassed(covers, &Cover::end, ends.size());
  for (Cover& cover : covers) cover.width = begun[cover.end - 1] - ended[cover.begin];
  return covers;
}

std::vector<size_t> Depths(std::span<const Cover> covers, size_t stretches) {
  std::vector<size_t> depths = EdgesPassed(covers, &Cover::begin, stretches);
  std::ranges::transform(depths, EdgesPassed(covers, &Cover::end, stretches), depths.begin(), std::minus());
  return depths;
}

/// Gives the greatest of any run of values, from a binary tree over them.
class RunMaximum {
 public:
  explicit RunMaximum(const std::vector<size_t>& values) : leaves_(values.size()), tree_(leaves_) {
    tree_.insert(tree_.end(), values.begin(), values.end());
    for (size_t node = leaves_; node-- > 1;) tree_[node] = std::max(tree_[2 * node], tree_[(2 * node) + 1]);
  }

  size_t Of(size_t begin, size_t end) const {
    size_t most = 0;
    for (begin += leaves_, end += leaves_; begin < end; begin /= 2, end /= 2) {
      if (begin % 2 == 1) most = std::max(most, tree_[begin++]);
      if (end % 2 == 1) most = std::max(most, tree_[--end]);
    }
    return most;
  }

 private:
  size_t leaves_;
  std::vector<size_t> tree_;
};

/// Gathers the files of one rewrite.
class Intake {
 public:
  explicit Intake(const RewriteLimits& limits) : limits_(limits) {}

  void AddIfRoom(const FileRef& file) {
    // A guess: a word for each value, the row's identity and place included, and strings that grow fourfold.
    const uint64_t decoded = (file.rows * 8 * (limits_.columns + 4)) + (4 * file.bytes);
    full_ = full_ || files_.size() == kMostFilesInRewrite ||
            (files_.size() >= 2 && bytes_ + decoded > limits_.memory_bytes);
    if (full_) return;
    bytes_ += decoded;
    files_.push_back(file);
  }
  const std::vector<FileRef>& files() const { return files_; }

 private:
  const RewriteLimits& limits_;
  std::vector<FileRef> files_;
  uint64_t bytes_ = 0;
  bool full_ = false;
};

/// The files over `stretch`, widest first, then their wide neighbours. Together they cover one interval.
std::vector<FileRef> FilesAround(size_t stretch, std::span<const Cover> widest_first,
                                 std::span<const FileSpan> spans, const RewriteLimits& limits) {
  const auto is_over = [&](const Cover& cover) { return cover.begin <= stretch && stretch < cover.end; };
  const Cover widest = *std::ranges::find_if(widest_first, is_over);
  Intake intake(limits);
  for (const Cover& cover : widest_first) {
    if (is_over(cover)) intake.AddIfRoom(spans[cover.file].file);
  }
  for (const Cover& cover : widest_first) {
    const bool meets = cover.begin < widest.end && widest.begin < cover.end;
    if (meets && !is_over(cover) && cover.width * kWidthStep >= widest.width) {
      intake.AddIfRoom(spans[cover.file].file);
    }
  }
  return intake.files();
}

}  // namespace

double RewriteLimits::Fill(uint64_t rows, uint64_t bytes) const {
  return std::max(static_cast<double>(rows) / static_cast<double>(file_rows),
                  static_cast<double>(bytes) / static_cast<double>(file_bytes));
}

std::vector<FileOverlap> MeasureOverlap(std::span<const FileSpan> spans) {
  const std::vector<Cover> covers = Covers(spans);
  const RunMaximum deepest(Depths(covers, 2 * spans.size()));
  std::vector<FileOverlap> files(spans.size(), {.constant = true});
  for (const Cover& cover : covers) {
    files[cover.file] = {.overlaps = cover.width - 1, .depth = deepest.Of(cover.begin, cover.end)};
  }
  return files;
}

// A depth of 1 would cost a rewrite of the whole table for each insert of scattered rows. So some depth is
// allowed, and wide files are sorted among themselves before narrower ones are disturbed.
std::vector<FileRef> ChooseFilesToRecluster(std::span<const FileSpan> spans, const RewriteLimits& limits) {
  const size_t allowed_depth = std::max(2, (std::bit_width(spans.size()) - 1) / 2);
  std::vector<Cover> covers = Covers(spans);
  std::ranges::stable_sort(covers, std::greater(), &Cover::width);
  for (size_t count = 0; count < covers.size();) {
    const size_t narrowest = covers[count].width / kWidthStep;
    while (count < covers.size() && covers[count].width >= narrowest) ++count;
    const std::span<const Cover> wide(covers.data(), count);
    const std::vector<size_t> depths = Depths(wide, 2 * spans.size());
    const auto deepest = std::ranges::max_element(depths);
    if (*deepest > allowed_depth) return FilesAround(deepest - depths.begin(), wide, spans, limits);
  }
  return {};
}

std::vector<FileRef> ChooseFilesToCompact(std::vector<FileRef> files, const RewriteLimits& limits) {
  std::erase_if(files, [&](const FileRef& file) { return limits.Fill(file.rows, file.bytes) > kSmallFill; });
  // A file waits until the smaller ones add up to its size, so a row is copied only as its file doubles.
  std::vector<FileRef> by_size = files;
  std::ranges::sort(by_size, {}, &FileRef::rows);
  uint64_t rows = 0;
  for (const FileRef& file : files) rows += file.rows;
  std::unordered_set<FileId> waiting;
  for (; !by_size.empty() && 2 * by_size.back().rows > rows; by_size.pop_back()) {
    rows -= by_size.back().rows;
    waiting.insert(by_size.back().id);
  }
  if (by_size.size() < kFewestToCompact) return {};

  Intake intake(limits);
  for (const FileRef& file : files) {
    if (!waiting.contains(file.id)) intake.AddIfRoom(file);
  }
  return intake.files();
}

}  // namespace firn
