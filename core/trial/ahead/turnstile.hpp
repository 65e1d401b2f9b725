#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <vector>

namespace aorta {

// Thrown at those who wait, once another has failed.
struct TurnAbandoned {};

// Lets trials start in waves, each in a thread of its own, and then run one at a time, in order. No trial runs until
// all of its wave are ready, and no wave starts until the one before is over. So nothing starts while one is timed.
// With several devices, the trials are dealt to them in turn, and each device runs its own one at a time.
class Turnstile {
 public:
  Turnstile(std::size_t trials, std::size_t wave_size, std::size_t devices)
      : wave_size_(wave_size), devices_(devices), is_ready_(trials), is_finished_(trials) {}

  void await_wave(std::size_t trial) {
    await([&] { return finished_ >= first_of_wave(trial); });
  }

  // Says that the trial is ready, and waits until it may run.
  void await_turn(std::size_t trial) {
    change([&] { is_ready_[trial] = true; });
    const auto first = is_ready_.begin() + static_cast<std::ptrdiff_t>(first_of_wave(trial));
    const auto end =
        is_ready_.begin() + static_cast<std::ptrdiff_t>(std::min(is_ready_.size(), first_of_wave(trial) + wave_size_));
    await([&] { return (trial < devices_ || is_finished_[trial - devices_]) && std::find(first, end, false) == end; });
  }

  void finish(std::size_t trial) {
    await_turn(trial);
    change([&] {
      is_finished_[trial] = true;
      ++finished_;
    });
  }

  void await_end() {
    await([&] { return finished_ == is_ready_.size(); });
  }

  void abandon() {
    change([&] { is_abandoned_ = true; });
  }

 private:
  std::size_t first_of_wave(std::size_t trial) const { return trial - trial % wave_size_; }

  template <typename Change>
  void change(const Change& make) {
    const std::lock_guard lock(mutex_);
    make();
    changed_.notify_all();
  }

  template <typename Condition>
  void await(const Condition& holds) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_abandoned_ || holds(); });
    if (is_abandoned_) throw TurnAbandoned();
  }

  std::size_t wave_size_;
  std::size_t devices_;
  std::vector<bool> is_ready_;
  std::vector<bool> is_finished_;
  std::size_t finished_ = 0;
  bool is_abandoned_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace aorta
