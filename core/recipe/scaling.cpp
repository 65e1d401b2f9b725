#include "core/recipe/scaling.hpp"

#include <array>

namespace aorta {
namespace {

constexpr std::int64_t max_jobs = 1024;

// aorta finds its jobs by name, numbers them, retries them and reads their logs.
constexpr std::array reserved_sbatch_options{"--array", "-a",      "--job-name", "-J",         "--output",
                                             "-o",      "--error", "-e",         "--clusters", "-M",
                                             "--wait",  "-W",      "--wrap",     "--requeue",  "--test-only"};

Strings read_devices(const Node& node) {
  Strings devices;
  Strings seen;
  for (const auto& item : node.one_or_more()) {
    for (const auto& group : split(item.as_text(), ", ")) {
      const auto members = split(group, "+");
      for (const auto& device : members) {
        const auto is_allowed = [](char c) { return is_word_character(c) || c == '-' || c == '/'; };
        const bool is_uuid = device.starts_with("GPU-") || device.starts_with("MIG-");
        if (is_uuid ? !std::ranges::all_of(device, is_allowed) : !std::ranges::all_of(device, is_digit))
          item.reject(text_of("'{}' is neither a GPU's number nor its UUID; write a list such as 0,1,2,3", device));
        if (contains(seen, device)) item.reject(text_of("the device {} is named twice", device));
        seen.push_back(device);
      }
      if (!members.empty()) devices.push_back(join(members, ","));
    }
  }
  if (devices.empty()) node.reject("name at least one device, as in 0,1");
  if (std::ssize(devices) > max_jobs) node.reject(text_of("the limit is {} devices", max_jobs));
  return devices;
}

std::string read_sbatch_option(const Node& node) {
  const auto& word = node.as_text();
  if (!word.starts_with('-') || word.size() < 2 || word == "--")
    node.reject(text_of("write each option with its value as one entry, as in --mem=8G, and not '{}'", word));
  const auto name = word.starts_with("--") ? word.substr(0, word.find('=')) : word.substr(0, 2);
  if (has_text(name, " ")) node.reject(text_of("write '{}' with an = in place of the space", word));
  if (contains(reserved_sbatch_options, name)) node.reject(text_of("aorta needs control of {}; remove it", name));
  return word;
}

SlurmSettings read_slurm_settings(const Node& node) {
  node.allow_keys({"partition", "gpus", "time_limit", "options", "retries", "rounds_per_job", "poll_sec"});
  SlurmSettings settings;
  for (const auto& [key, option] :
       {std::pair{"partition", "--partition="}, std::pair{"gpus", "--gres=gpu:"}, std::pair{"time_limit", "--time="}}) {
    const auto* value = node.find(key);
    if (value == nullptr) continue;
    if (trim(value->as_text()).empty()) value->reject("the value is blank");
    if (value->key != "gpus" || value->text != "0") settings.options.push_back(option + value->text);
  }
  if (const auto* options = node.find("options")) {
    for (const auto& item : options->is_list() ? options->items() : options->one_or_more())
      settings.options.push_back(read_sbatch_option(item));
  }
  if (const auto* retries = node.find("retries")) settings.retries = retries->as_integer(0, 100);
  if (const auto* rounds = node.find("rounds_per_job")) settings.rounds_per_job = rounds->as_integer(1);
  if (const auto* poll = node.find("poll_sec")) settings.poll_seconds = poll->as_positive_number();
  return settings;
}

}  // namespace

bool RankChoice::includes(std::int64_t rank) const {
  return spans.empty() ||
         std::ranges::any_of(spans, [&](const auto& span) { return span.first <= rank && rank <= span.second; });
}

RankChoice read_rank_choice(const Node& node) {
  RankChoice choice;
  if (!node.is_list() && lower(node.as_text()) == "all") return choice;
  for (const auto& item : node.one_or_more()) {
    for (const auto& span : split(item.as_text(), ", ")) {
      const auto dash = span.find('-');
      const auto first = parse_integer(span.substr(0, dash));
      const auto last = dash == std::string::npos ? first : parse_integer(span.substr(dash + 1));
      if (!first || !last || *last < *first)
        item.reject(text_of("expected ranks such as 0, 0,2 or 4-7, or 'all', but found '{}'", span));
      choice.spans.emplace_back(*first, *last);
    }
  }
  if (choice.spans.empty()) node.reject("name at least one rank, or say 'all'");
  return choice;
}

std::string rank_choice_text(const RankChoice& choice) {
  Strings spans;
  for (const auto& [first, last] : choice.spans)
    spans.push_back(first == last ? std::to_string(first) : text_of("{}-{}", first, last));
  return spans.empty() ? "all" : join(spans, ",");
}

Scaling read_scaling(const Node& root) {
  Scaling scaling;
  if (const auto* ranks = root.find("ranks")) scaling.ranks = read_rank_choice(*ranks);
  if (const auto* jobs = root.find("jobs")) scaling.jobs = jobs->as_integer(1, max_jobs);
  if (const auto* devices = root.find("devices")) scaling.devices = read_devices(*devices);
  if (const auto* executor = root.find("executor"))
    scaling.on_slurm = executor->as_choice({"local", "slurm"}) == "slurm";
  if (const auto* slurm = root.find("slurm")) scaling.slurm = read_slurm_settings(*slurm);
  return scaling;
}

Strings split_words(const Node& node) {
  const auto& text = node.as_text();
  Strings words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && contains(std::string_view(" \t\r\n"), c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const char next = at + 1 < text.size() ? text[at + 1] : '\0';
    if (c == '\\' && next != 0 && (quote == 0 || (quote == '"' && (next == '"' || next == '\\')))) {
      words.back() += text[++at];
    } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) node.reject(text_of("the quote {} is never closed", quote));
  return words;
}

Strings read_launcher(const Node& node) {
  auto words = node.is_list() ? node.as_texts() : split_words(node);
  if (words.empty() || words.front().empty()) node.reject("the launcher is blank; write one such as 'mpirun -n 4'");
  return words;
}

}  // namespace aorta
