// XSpace, as tsl/profiler/protobuf/xplane.proto numbers its fields.
#include <protozero/pbf_reader.hpp>

#include "plugins/collectors/jax/records.hpp"
#include "support/error.hpp"

namespace aorta::jax {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

constexpr std::size_t largest_message = std::size_t{1} << 31U;  // protobuf's own limit

std::string_view text_in(pbf_reader& message) {
  const auto view = message.get_view();
  return {view.data(), view.size()};
}

// The last value of each of a message's first fields. Those that are 0 are left out of the file.
struct FlatMessage {
  explicit FlatMessage(std::string_view bytes) {
    for (pbf_reader message(bytes.data(), bytes.size()); message.next();) {
      const auto tag = message.tag();
      if (tag < numbers.size() && message.wire_type() == pbf_wire_type::varint) {
        numbers.at(tag) = message.get_uint64();
      } else if (tag < texts.size() && message.wire_type() == pbf_wire_type::length_delimited) {
        texts.at(tag) = text_in(message);
      } else {
        message.skip();
      }
    }
  }

  std::array<std::uint64_t, 8> numbers{};
  std::array<std::string_view, 8> texts{};
};

template <typename Visit>
void for_each_part(std::string_view bytes, std::uint32_t tag, const Visit& visit) {
  for (pbf_reader message(bytes.data(), bytes.size()); message.next(tag, pbf_wire_type::length_delimited);)
    visit(text_in(message));
}

using NameMap = std::unordered_map<std::uint64_t, std::string_view>;

NameMap read_names(std::string_view plane, std::uint32_t tag) {
  NameMap names;
  for_each_part(plane, tag, [&](std::string_view bytes) {
    const FlatMessage entry(bytes);
    names[entry.numbers[1]] = FlatMessage(entry.texts[2]).texts[2];
  });
  return names;
}

std::uint64_t nanoseconds(std::uint64_t picoseconds) { return (picoseconds + 500) / 1000; }

void read_plane(std::string_view plane, Records& records) {
  const auto plane_name = FlatMessage(plane).texts[2];
  const auto gpu = gpu_of_plane(plane_name);
  if (!gpu && !plane_name.starts_with("/host:CPU")) return;
  auto event_names = read_names(plane, 4);
  auto stat_names = read_names(plane, 5);
  for_each_part(plane, 3, [&](std::string_view line_bytes) {
    const FlatMessage line(line_bytes);
    if (gpu && !is_stream(line.texts[2])) return;
    for_each_part(line_bytes, 4, [&](std::string_view event_bytes) {
      const FlatMessage given(event_bytes);
      Event event{event_names[given.numbers[1]], line.numbers[1],
                  static_cast<std::int64_t>(line.numbers[3] + nanoseconds(given.numbers[2])),
                  static_cast<std::int64_t>(nanoseconds(given.numbers[3]))};
      for_each_part(event_bytes, 4, [&](std::string_view stat_bytes) {
        const FlatMessage stat(stat_bytes);
        event.take_stat(stat_names[stat.numbers[1]], stat.numbers[7] != 0 ? stat_names[stat.numbers[7]] : stat.texts[5],
                        stat.numbers[3] | stat.numbers[4]);
      });
      gpu ? records.add_gpu_event(*gpu, event) : records.add_host_event(event);
    });
  });
}

}  // namespace

// It opens with its first plane, and that with its number and its name.
bool is_xplane(const std::string& path) {
  try {
    const auto head = InputFile(path).read(48);
    return head.starts_with('\n') &&
           std::ranges::any_of(std::array{"/host:", "/device:", "Task Environment"}, [&](const char* name) {
             const auto at = head.find(name);
             return at != std::string::npos && at >= 4 && head[at - 2] == '\x12';
           });
  } catch (const SystemError&) {
    return false;
  }
}

std::optional<KernelSum> read_xplane(const std::string& path, bool has_stand_in, const sdk::Call& call,
                                     const sdk::Sink& sink) {
  InputFile file(path);
  auto bytes = file.read(std::min<std::size_t>(file_size(path), largest_message));
  for (std::string more; bytes.size() < largest_message && !(more = file.read(1U << 20U)).empty();) bytes += more;
  std::optional<Records> records;
  try {
    if (has_stand_in) for_each_part(bytes, 1, [](std::string_view plane) { static_cast<void>(FlatMessage(plane)); });
    for_each_part(bytes, 1, [&, &own = records.emplace(sink, path, "xplane")](std::string_view plane) {
      read_plane(plane, own);
    });
    records->report(call);
  } catch (const protozero::exception&) {
    const auto problem = path + " is cut short, damaged or over 2 GB; ";
    records ? call.warn_of_loss(problem + "the devices after the flaw are missing")
            : call.warn(problem + "the JSON beside it is read instead");
  }
  return records ? std::optional(records->sum()) : std::nullopt;
}

}  // namespace aorta::jax
