#pragma once

#include <algorithm>
#include <boost/sort/flat_stable_sort/flat_stable_sort.hpp>
#include <mutex>
#include <span>
#include <vector>

#include "support/files.hpp"
#include "support/process.hpp"

namespace aorta {

// Takes records from any thread in any order, and gives them back sorted by `<`, as often as wanted. What does not fit
// in a few megabytes waits in sorted runs in a temporary file.
template <typename Record>
class SortedLog {
  struct Run {
    std::size_t first = 0;
    std::size_t count = 0;
  };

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
    spare_ = {};
    sort(held_);
  }

  std::size_t size() const { return held_.size() + (runs_.empty() ? 0 : runs_.back().first + runs_.back().count); }

  class Reader {
   public:
    explicit Reader(const SortedLog& log) : log_(log) {
      sources_.reserve(log.runs_.size() + 1);
      sources_.push_back({.rest = log.held_});
      for (const auto& run : log.runs_) refill(sources_.emplace_back(Source{.unread = run}));
      for (auto& source : sources_) {
        if (!source.rest.empty()) heap_.push_back(&source);
      }
      std::ranges::make_heap(heap_, is_later);
    }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    // Null at the end.
    const Record* peek() const { return heap_.empty() ? nullptr : heap_.front()->rest.data(); }

    void pop() {
      auto& source = *heap_.front();
      source.rest = source.rest.subspan(1);
      if (source.rest.empty()) refill(source);
      if (source.rest.empty()) {
        heap_.front() = heap_.back();
        heap_.pop_back();
      }
      // Records mostly arrive in order, so the top seldom sinks.
      for (std::size_t at = 0, child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
        if (child + 1 < heap_.size() && is_later(heap_[child], heap_[child + 1])) ++child;
        if (!is_later(heap_[at], heap_[child])) break;
        std::swap(heap_[at], heap_[child]);
      }
    }

   private:
    struct Source {
      std::span<const Record> rest{};
      Run unread{};
      std::vector<Record> buffer{};
    };

    static bool is_later(const Source* a, const Source* b) { return b->rest.front() < a->rest.front(); }

    void refill(Source& source) const {
      constexpr std::size_t records_a_read = 1024;
      source.buffer.resize(std::min(records_a_read, source.unread.count));
      source.rest = source.buffer;
      if (source.buffer.empty()) return;
      read_at(log_.file_.get(), reinterpret_cast<char*>(source.buffer.data()), source.rest.size_bytes(),
              source.unread.first * sizeof(Record), log_.file_name_);
      source.unread = {source.unread.first + source.buffer.size(), source.unread.count - source.buffer.size()};
    }

    const SortedLog& log_;
    std::vector<Source> sources_;
    std::vector<Source*> heap_;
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
    write_all(file_.get(), {reinterpret_cast<const char*>(spare_.data()), spare_.size() * sizeof(Record)}, file_name_);
    runs_.push_back({runs_.empty() ? 0 : runs_.back().first + runs_.back().count, spare_.size()});
  }

  std::size_t most_held_;
  std::mutex mutex_;
  std::vector<Record> held_;

  std::mutex spill_mutex_;
  std::vector<Record> spare_;
  UniqueFd file_;
  std::string file_name_;
  std::vector<Run> runs_;
};

}  // namespace aorta
