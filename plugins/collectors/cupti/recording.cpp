#include "recording.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>

#include "format.hpp"

namespace aorta::cupti {
namespace {

constexpr std::uint32_t largest_entry_bytes = 1U << 20U;

bool skip_magic(std::istream& file) {
  std::string magic(file_magic.size(), '\0');
  return file.read(magic.data(), static_cast<std::streamsize>(magic.size())) && magic == file_magic;
}

// What the files of one trial say about their own completeness.
struct Losses {
  std::uint64_t dropped = 0;
  std::uint64_t unfinished = 0;
  std::uint64_t processes_cut_short = 0;
};

class FileReader {
 public:
  FileReader(std::string path, const sdk::Sink& sink, Losses& losses)
      : path_(std::move(path)), sink_(sink), losses_(losses) {}

  void read() {
    // Each thread's records come in a buffer of their own, so kernels can come before their device.
    bool has_device = false;
    each_entry([&](EntryType type) {
      const bool is_of_device = type == EntryType::device || type == EntryType::card;
      if (is_of_device || type == EntryType::process) take(type);
      has_device = has_device || is_of_device;
      return is_of_device || !has_device;
    });
    bool ended = false;
    const auto unfinished_in_others = losses_.unfinished;
    const bool is_ours = each_entry([&](EntryType type) {
      ended = ended || type == EntryType::end || type == EntryType::terminated;
      // A program that is told to stop had no chance to wait for the GPU.
      if (type == EntryType::terminated) losses_.unfinished = unfinished_in_others;
      take(type);
      return true;
    });
    if (is_ours && !ended) ++losses_.processes_cut_short;
  }

 private:
  // Until `visit` returns false. False if the file is no recording.
  template <typename Visit>
  bool each_entry(const Visit& visit) {
    std::ifstream file(path_, std::ios::binary);
    if (!skip_magic(file)) return false;
    for (EntryHeader header{}; file.read(reinterpret_cast<char*>(&header), sizeof header);) {
      if (header.size > largest_entry_bytes) reject("is damaged");
      payload_.resize(header.size);
      if (!file.read(payload_.data(), header.size) || !visit(header.type)) break;
    }
    return true;
  }

  [[noreturn]] void reject(const std::string& problem) const { throw sdk::Invalid(path_ + " " + problem); }

  template <typename Entry>
  Entry entry() const {
    Entry value{};
    if (payload_.size() < sizeof value) reject("is damaged");
    std::memcpy(&value, payload_.data(), sizeof value);
    return value;
  }

  template <typename Entry>
  Entry timed_entry() const {
    constexpr std::uint64_t longest_ns = 1ULL << 55U;  // over a year
    const auto value = entry<Entry>();
    const auto [first, last] = std::minmax(value.start_ns, value.end_ns);
    if (last > INT64_MAX || last - first > longest_ns) reject("is damaged");
    return value;
  }

  aorta_name name(std::uint32_t id) const {
    if (id >= names_.size()) reject("is damaged");
    return names_[id];
  }

  void take(EntryType type) {
    if (type == EntryType::process && !process_) {
      const auto given = entry<ProcessEntry>();
      stream_.emplace(
          process_.emplace(sink_, sdk::ProcessInfo{payload_.substr(sizeof given), "cupti", given.pid, given.rank}));
    }
    if (!process_ || !stream_) reject("is damaged");
    switch (type) {
      case EntryType::name: {
        const auto kind = entry<NameEntry>().is_kernel != 0 ? AORTA_KIND_KERNEL : AORTA_KIND_MARKER;
        return names_.push_back(sink_.intern(payload_.substr(sizeof(NameEntry)), kind));
      }
      case EntryType::card: return take_card();
      case EntryType::device: return take_device(*process_);
      case EntryType::kernel: return stream_->push(dispatch());
      case EntryType::copy: return stream_->push(copy());
      case EntryType::api_call: return stream_->push(range(AORTA_KIND_API_CALL));
      case EntryType::marker: return stream_->push(range(AORTA_KIND_MARKER));
      case EntryType::loss:
        losses_.dropped += entry<LossEntry>().dropped;
        losses_.unfinished += entry<LossEntry>().unfinished;
        return;
      case EntryType::failure: throw sdk::Unavailable("nothing was recorded: " + payload_);
      case EntryType::displaced:
        throw sdk::Invalid(
            "the program ran a CUPTI profiler of its own, such as torch.profiler, which took the records "
            "from then on. The totals would be too low, so none are given. Turn that profiler off, or "
            "run without the collector cupti.");
      default: return;
    }
  }

  void take_card() {
    const auto card = entry<CardEntry>();
    auto& text = cards_[card.device] = {};
    for (const char byte : card.uuid) text += std::to_string(static_cast<unsigned char>(byte)) + ".";
  }

  void take_device(const sdk::Process& process) const {
    const auto device = entry<DeviceEntry>();
    std::vector<std::string> attributes{"architecture", "sm_" + std::to_string(device.major * 10 + device.minor),
                                        "multiprocessors", std::to_string(device.multiprocessors)};
    if (const auto card = cards_.find(device.id); card != cards_.end())
      attributes.insert(attributes.end(), {"card", card->second});
    process.device(static_cast<std::int32_t>(device.id), payload_.substr(sizeof device), attributes);
  }

  aorta_dispatch dispatch() const {
    const auto kernel = timed_entry<KernelEntry>();
    return {name(kernel.name),
            static_cast<std::int32_t>(kernel.device),
            static_cast<std::int64_t>(kernel.start_ns),
            static_cast<std::int64_t>(kernel.end_ns),
            0,
            kernel.correlation,
            0,
            kernel.stream,
            {kernel.grid_x, kernel.grid_y, kernel.grid_z},
            {kernel.block_x, kernel.block_y, kernel.block_z},
            AORTA_DISPATCH_HAS_STREAM,
            0,
            0,
            0};
  }

  aorta_copy copy() const {
    const auto given = timed_entry<CopyEntry>();
    CopyMemory memory{};
    if (payload_.size() >= sizeof given + sizeof memory)
      std::memcpy(&memory, payload_.data() + sizeof given, sizeof memory);
    return {name(given.name),
            static_cast<std::int32_t>(given.device),
            static_cast<std::int64_t>(given.start_ns),
            static_cast<std::int64_t>(given.end_ns),
            given.correlation,
            given.stream,
            given.bytes,
            memory.is_pageable != 0 ? AORTA_MEMORY_PAGEABLE
                                    : (memory.is_pinned != 0 ? AORTA_MEMORY_PINNED : AORTA_MEMORY_UNKNOWN),
            0};
  }

  aorta_range range(std::uint32_t kind) const {
    const auto given = timed_entry<RangeEntry>();
    return {name(given.name),
            kind,
            static_cast<std::int64_t>(given.start_ns),
            static_cast<std::int64_t>(given.end_ns),
            given.correlation,
            given.thread,
            AORTA_ROLE_UNKNOWN,
            0,
            0,
            0,
            0,
            0};
  }

  std::string path_;
  const sdk::Sink& sink_;
  Losses& losses_;
  std::string payload_;
  std::vector<aorta_name> names_;
  std::map<std::uint32_t, std::string> cards_;  // by device
  std::optional<sdk::Process> process_;
  std::optional<sdk::Stream> stream_;
};

}  // namespace

bool recognise(const sdk::Call& /*call*/, const std::string& path, bool is_folder) {
  std::ifstream file(path, std::ios::binary);
  return !is_folder && skip_magic(file);
}

void read(const sdk::Call& call, const sdk::Input& input, const sdk::Sink& sink) {
  Losses losses;
  for (const auto& path : input.files()) FileReader(path, sink, losses).read();
  if (losses.dropped > 0) {
    call.warn_of_loss("CUPTI dropped " + std::to_string(losses.dropped) +
                      " records, so the totals are too low. Trace less, or put --output on a faster disk.");
    sink.metric("cupti_dropped_records", static_cast<double>(losses.dropped), "", AORTA_BETTER_LOWER);
  }
  if (losses.unfinished > 0) {
    call.warn(std::to_string(losses.unfinished) +
              " kernels or copies were still running at exit and are left out; synchronise before the program ends");
  }
  if (losses.processes_cut_short > 0) {
    call.warn_of_loss(std::to_string(losses.processes_cut_short) +
                      " process(es) ended by a signal or _exit, so the records of their last moments may be missing");
  }
}

}  // namespace aorta::cupti
