#include "plugins/collectors/jax/records.hpp"

#include "support/format.hpp"
#include "support/input_file.hpp"

namespace aorta::jax {
bool is_copy(std::string_view name) {
  return std::ranges::any_of(
      std::array<std::string_view, 5>{"memcpy", "memset", "copyhostto", "copydeviceto", "fillbuffer"},
      [&](std::string_view start) { return chrome::is_word(name.substr(0, start.size()), start); });
}

namespace {

// From "kind_src:pageable kind_dst:device size:4096 dest:0".
std::uint64_t bytes_in(std::string_view details) {
  for (const auto& word : split(details, " \n")) {
    if (word.starts_with("size:") || word.starts_with("num_bytes:"))
      return chrome::parse_count(word.substr(word.find(':') + 1)).value_or(0);
  }
  return 0;
}

}  // namespace

void Event::take_stat(std::string_view key, std::string_view text, std::optional<std::uint64_t> number) {
  if (key == "correlation_id") correlation = number.value_or(0);
  if (key == "memcpy_details" || key == "memset_details") copy_details = text;
  // "fusion.12" is the twelfth of its kind.
  if (key == "hlo_op") hlo_operator = text.substr(0, text.find('.'));
  marks_step |= key == "step_num";
}

std::optional<std::int32_t> gpu_of_plane(std::string_view name) {
  constexpr std::string_view prefix = "/device:GPU:";
  const auto at = name.find(prefix);
  if (at == std::string_view::npos) return std::nullopt;
  const auto digits = name.substr(at + prefix.size(), 6);
  const auto number = chrome::parse_count(digits.substr(0, digits.find_first_not_of("0123456789")));
  return number ? std::optional(static_cast<std::int32_t>(*number)) : std::nullopt;
}

std::string stem_of(const std::string& path) {
  auto name = without_compression_suffix(base_name(path));
  for (const std::string_view suffix : {".pb", ".xplane", ".json", ".trace"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return name;
}

Records::Records(sdk::Sink sink, const std::string& path, const char* format)
    : path_(path),
      process_(sink, {.host = base_name(parent_folder(parent_folder(path))) == "profile" ? stem_of(path) : "",
                      .format = format,
                      .flags = AORTA_PROCESS_ALONE}),
      stream_(process_),
      kernels_(sink, AORTA_KIND_KERNEL),
      copies_(sink, AORTA_KIND_COPY),
      others_(sink, AORTA_KIND_OTHER) {}

bool Records::is_sound(aorta_name name, const Event& event) {
  const bool sound =
      name != 0 && event.start_ns >= 0 && event.duration_ns >= 0 && event.start_ns <= INT64_MAX - event.duration_ns;
  unsound_ += sound ? 0 : 1;
  return sound;
}

void Records::add_gpu_event(std::int32_t device, const Event& event) {
  const bool copies = is_copy(event.name);
  const auto name = (copies ? copies_ : kernels_).of(event.name);
  if (!is_sound(name, event)) return;
  const auto end_ns = event.start_ns + event.duration_ns;
  if (copies) {
    const auto memory = has_text(event.copy_details, "pageable")
                            ? AORTA_MEMORY_PAGEABLE
                            : (has_text(event.copy_details, "pinned") ? AORTA_MEMORY_PINNED : AORTA_MEMORY_UNKNOWN);
    return stream_.push(aorta_copy{name, device, event.start_ns, end_ns, event.correlation, event.lane,
                                   bytes_in(event.copy_details), memory});
  }
  stream_.push(aorta_dispatch{.name = name,
                              .device = device,
                              .start_ns = event.start_ns,
                              .end_ns = end_ns,
                              .correlation_id = event.correlation,
                              .stream_id = event.lane,
                              .flags = AORTA_DISPATCH_HAS_STREAM,
                              .operator_name = others_.of(event.hlo_operator)});
  sum_ = {sum_.first + 1, sum_.second + static_cast<std::uint64_t>(event.duration_ns)};
}

void Records::add_host_event(const Event& event) {
  if (event.name.starts_with('$') || event.name.empty()) return;  // a Python function
  // A launch is named after its kernel, and its id says what it is.
  const bool launches = event.correlation != 0;
  const auto name =
      others_.of(launches && !event.name.starts_with("cu") && !event.name.starts_with("hip") ? "launch" : event.name);
  if (!is_sound(name, event)) return;
  stream_.push(aorta_range{name, launches ? AORTA_KIND_API_CALL : AORTA_KIND_MARKER, event.start_ns,
                           event.start_ns + event.duration_ns, event.correlation, event.lane,
                           launches ? AORTA_ROLE_LAUNCH : (event.marks_step ? AORTA_ROLE_STEP : AORTA_ROLE_UNKNOWN)});
}

void Records::report(const sdk::Call& call) const {
  if (unsound_ > 0)
    call.warn(
        text_of("{}: {} skipped: the name or the times are missing or unsound", path_, count_of(unsound_, "event")));
  if (sum_.first == 0)
    call.warn(path_ + " holds no GPU kernel: the program used no GPU, or the profiler could not trace it");
}

}  // namespace aorta::jax
