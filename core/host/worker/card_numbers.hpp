#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace aorta {

// Gives each GPU of a host one number. A process numbers only those that its mask shows, so several cards can all be
// "device 0". A card keeps the number under which it is first seen, or takes the next that is free.
class CardNumbers {
 public:
  // `card` is any text that identifies it, such as its UUID. Any thread may call this.
  std::int32_t number_of(const std::string& host, const std::string& card, std::int32_t seen_as) {
    const std::lock_guard lock(mutex_);
    auto& cards = cards_by_host_[host];
    for (const auto& [number, known] : cards) {
      if (known == card) return number;
    }
    while (!cards.try_emplace(seen_as, card).second && seen_as < INT32_MAX) ++seen_as;
    return seen_as;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::map<std::int32_t, std::string>> cards_by_host_;
};

}  // namespace aorta
