#pragma once

#include <array>
#include <map>

#include "core/measure/event_log.hpp"

namespace aorta {

// Of one process's records of one kind, ahead of any filter. It does not depend on their order.
struct Fingerprint {
  std::uint64_t calls = 0;
  std::uint64_t total_ns = 0;
  std::uint64_t times = 0;  // a sum over starts and lengths; 0 if there are only totals

  void add(std::int64_t start_ns, std::int64_t length_ns) {
    ++calls;
    total_ns += static_cast<std::uint64_t>(length_ns);
    times += static_cast<std::uint64_t>(start_ns) * (static_cast<std::uint64_t>(length_ns) * 2 + 1);
  }
  void merge(const Fingerprint& other) {
    *this = {calls + other.calls, total_ns + other.total_ns, times + other.times};
  }
  bool is_in_microseconds() const { return times != 0 && calls >= 8 && total_ns % 1000 == 0; }
  bool is_only_totals() const { return times == 0 && total_ns > 0; }
};

using Fingerprints = std::array<Fingerprint, AORTA_KIND_OTHER>;  // by kind

// Tells the records that another file has already given: a copy, another format, or a table of their totals.
class Repeats {
 public:
  struct Finding {
    Kinds fresh;
    std::optional<std::uint32_t> repeated;  // the process that has the rest
  };

  // Processes that have only totals, or only microseconds, must come after the others.
  Finding check(std::uint32_t process, const ProcessIdentity& identity, const Fingerprints& prints);

 private:
  struct Seen {
    std::uint32_t process;
    std::int32_t rank;
    std::uint64_t times;
    std::string format;
    Kinds kinds;  // all that it has
  };

  const Seen* find_twin(std::uint32_t kind, const ProcessIdentity& identity, const Fingerprint& print) const;

  // By pid, kind, calls and total. Each stands under its own pid and under none, where a search for any pid looks.
  std::multimap<std::tuple<std::optional<std::uint64_t>, std::uint32_t, std::uint64_t, std::uint64_t>, Seen> seen_;
  Fingerprints all_timed_{};
};

}  // namespace aorta
