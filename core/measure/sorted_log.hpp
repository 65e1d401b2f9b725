#pragma once

#include <algorithm>
#include <boost/sort/flat_stable_sort/flat_stable_sort.hpp>
#include <future>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/measure/packed_records.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace aorta {

// Takes records from any thread in any order, and gives them back sorted by `<`, as often as wanted. What does not fit
// in a few megabytes waits in sorted runs in a temporary file. `<` must order records by their `time_ns()` first.
template <typename Record>
class SortedLog {
  // A run is written, and read back, in blocks of this many records.
  static constexpr std::size_t block_size = 256;

  struct Run {
    std::size_t first_block = 0;
    std::size_t count = 0;
  };

  class Merger;

 public:
  explicit SortedLog(std::size_t most_held = (12U << 20U) / sizeof(Record)) : most_held_(most_held) {}

  void add(std::span<const Record> records) {
    std::unique_lock lock(mutex_);
    held_.reserve(most_held_);
    if (held_.size() + records.size() <= most_held_) {
      held_.insert(held_.end(), records.begin(), records.end());
      return;
    }
    // Others go on filling one buffer while this thread writes the other.
    const std::lock_guard spilling(spill_mutex_);
    spare_.swap(held_);
    held_.reserve(most_held_);
    held_.assign(records.begin(), records.end());
    lock.unlock();
    spill();
  }

  // Call once, after the last add.
  void close() {
    spare_ = std::vector<Record>();
    sort(held_);
  }

  std::size_t size() const { return held_.size() + spilled_; }

  // Goes through the records once. If some were spilled, another thread merges the next batch meanwhile.
  class Reader {
   public:
    explicit Reader(const SortedLog& log) : rest_(log.held_) {
      if (log.runs_.empty()) return;
      merger_.emplace(log);
      merger_->fill(next_batch_);
      take_next_batch();
    }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    // Null at the end.
    const Record* peek() const { return rest_.empty() ? nullptr : rest_.data(); }

    void pop() {
      rest_ = rest_.subspan(1);
      if (!rest_.empty() || !merging_.valid()) return;
      merging_.get();
      take_next_batch();
    }

   private:
    void take_next_batch() {
      batch_.swap(next_batch_);
      rest_ = batch_;
      if (!batch_.empty()) merging_ = std::async(std::launch::async, [this] { merger_->fill(next_batch_); });
    }

    std::span<const Record> rest_;
    std::vector<Record> batch_;
    std::vector<Record> next_batch_;
    std::optional<Merger> merger_;
    std::future<void> merging_;  // last, so that the thread ends before what it uses
  };

 private:
  static void sort(std::vector<Record>& records) {
    // Profilers write long stretches in order, and this sort merges those.
    if (!std::is_sorted(records.begin(), records.end())) boost::sort::flat_stable_sort(records.begin(), records.end());
  }

  void spill() {
    if (!file_.is_open()) {
      const auto folder = environment_value("TMPDIR").value_or("/tmp");
      file_name_ = "a file for sorting in " + folder + " (set TMPDIR to move it)";
      file_ = open_nameless_file(folder);
    }
    sort(spare_);
    runs_.push_back({block_starts_.size() - 1, spare_.size()});
    spilled_ += spare_.size();
    std::string bytes;
    for (std::size_t first = 0; first < spare_.size(); first += block_size) {
      const auto before = bytes.size();
      PackedRecords<Record>::append(std::span(spare_).subspan(first, std::min(block_size, spare_.size() - first)),
                                    bytes);
      block_starts_.push_back(block_starts_.back() + bytes.size() - before);
      if (bytes.size() < (1U << 18U) && first + block_size < spare_.size()) continue;
      write_all(file_.get(), bytes, file_name_);
      bytes.clear();
    }
  }

  std::size_t most_held_;
  std::mutex mutex_;
  std::vector<Record> held_;

  std::mutex spill_mutex_;
  std::vector<Record> spare_;
  UniqueFd file_;
  std::string file_name_;
  std::vector<Run> runs_;
  std::vector<std::uint64_t> block_starts_{0};  // in the file; the last is its end
  std::size_t spilled_ = 0;
};

// Merges the runs and the held records by a knockout tournament, in which each match remembers its loser. The next
// record then costs one match at each level (Knuth, The Art of Computer Programming, section 5.4.1).
template <typename Record>
class SortedLog<Record>::Merger {
 public:
  explicit Merger(const SortedLog& log) : log_(log), left_(log.size()), losers_(log.runs_.size() + 1) {
    sources_.reserve(losers_.size());
    sources_.push_back({.rest = log.held_});
    for (const auto& run : log.runs_) refill(sources_.emplace_back(Source{.unread = run}));
    // The matches are numbered from 1, and the sources follow them.
    std::vector<Entrant> winners(sources_.size());
    for (std::size_t source = 0; source < sources_.size(); ++source) winners.push_back(entrant_of(source));
    for (auto match = sources_.size() - 1; match > 0; --match) {
      winners[match] = winners[2 * match];
      losers_[match] = winners[2 * match + 1];
      if (beats(losers_[match], winners[match])) std::swap(losers_[match], winners[match]);
    }
    winner_ = winners[1].source;
  }

  // With the next records; none at the end.
  void fill(std::vector<Record>& batch) {
    constexpr std::size_t batch_size = 32'768;
    batch.resize(std::min(batch_size, left_));
    left_ -= batch.size();
    for (auto& record : batch) {
      auto& source = sources_[winner_];
      record = source.rest.front();
      source.rest = source.rest.subspan(1);
      if (source.rest.empty()) refill(source);
      auto entrant = entrant_of(winner_);
      for (auto match = (sources_.size() + winner_) / 2; match > 0; match /= 2) {
        if (beats(losers_[match], entrant)) std::swap(losers_[match], entrant);
      }
      winner_ = entrant.source;
    }
  }

 private:
  struct Source {
    std::span<const Record> rest{};
    Run unread{};
    std::vector<Record> buffer{};
  };

  // A source with the time of its next record, which settles nearly every match.
  struct Entrant {
    std::int64_t time_ns = 0;
    std::size_t source = 0;
  };

  Entrant entrant_of(std::size_t source) const {
    const auto rest = sources_[source].rest;
    return {rest.empty() ? INT64_MAX : rest.front().time_ns(), source};
  }

  bool beats(Entrant one, Entrant other) const {
    if (one.time_ns != other.time_ns) [[likely]]
      return one.time_ns < other.time_ns;
    const auto own = sources_[one.source].rest;
    const auto others = sources_[other.source].rest;
    return !own.empty() && (others.empty() || own.front() < others.front());
  }

  void refill(Source& source) {
    auto& [block, count] = source.unread;
    source.buffer.resize(std::min(block_size, count));
    source.rest = source.buffer;
    if (count == 0) return;
    const auto start = log_.block_starts_[block];
    read_at(log_.file_.get(), packed_.data(), log_.block_starts_[++block] - start, start, log_.file_name_);
    PackedRecords<Record>::unpack(packed_.data(), source.buffer);
    count -= source.buffer.size();
  }

  const SortedLog& log_;
  std::size_t left_;
  std::vector<Source> sources_;
  std::vector<Entrant> losers_;
  std::size_t winner_ = 0;
  std::string packed_ = std::string(PackedRecords<Record>::most_bytes(block_size), '\0');
};

}  // namespace aorta
