#include "core/measure/summarizer.hpp"
#include "core/trace/passes.hpp"
#include "core/trace/steps/step_pattern.hpp"
#include "plugins/shared/chrome/events.hpp"
#include "tests/unit/catch.hpp"

namespace aorta {
namespace {

class Launches {
 public:
  Launches& run(const std::vector<aorta_name>& names, std::size_t times = 1) {
    for (std::size_t at = 0; at < times * names.size(); ++at) {
      all_.push_back({now_ns_, end_ns_, 10, 0, names[at % names.size()]});
      end_ns_ = now_ns_ + 10'000;
      now_ns_ += 11'000;
    }
    return *this;
  }
  Launches& pause() {
    now_ns_ += 500'000'000;
    return *this;
  }
  std::vector<std::size_t> steps() const { return find_step_pattern(all_); }

 private:
  std::vector<PatternLaunch> all_;
  std::int64_t now_ns_ = 0;
  std::int64_t end_ns_ = 0;
};

std::vector<aorta_name> model_step(std::size_t layers) {
  std::vector<aorta_name> step{1, 2};
  for (std::size_t layer = 0; layer < layers; ++layer) step.insert(step.end(), {3, 4, 5, 4, 6, 7});
  step.insert(step.end(), {8, 9, 10});
  return step;
}

}  // namespace

TEST_CASE("A sorted log gives back what it took, in order, however much it spilled") {
  struct Record {
    std::int64_t time;
    std::uint64_t payload;  // of any length in bytes

    std::int64_t time_ns() const { return time; }
    auto operator<=>(const Record&) const = default;
  };
  Dice dice(3);
  for (const std::size_t most_held : {7, 100, 256, 5000, 100'000}) {
    SortedLog<Record> log(most_held);
    std::vector<Record> all;
    while (all.size() < 70'000) {
      std::vector<Record> batch(1 + dice.below(7));
      for (auto& each : batch) {
        const auto time = dice.below(50) == 0 ? INT64_MAX : static_cast<std::int64_t>(dice.below(5000)) - 100;
        each = all.emplace_back(Record{time, std::uint64_t{dice.below(256)} << dice.below(57)});
      }
      log.add(batch);
    }
    log.close();
    std::ranges::sort(all);
    std::vector<Record> read;
    for (SortedLog<Record>::Reader reader(log); reader.peek() != nullptr; reader.pop()) read.push_back(*reader.peek());
    REQUIRE(log.size() == all.size());
    REQUIRE((read == all));
  }
}

TEST_CASE("The split and the busy time equal a count nanosecond by nanosecond") {
  Dice dice(11);
  const Filter filter;
  for (int round = 0; round < 300; ++round) {
    Summarizer summarizer(filter, {.keeps_events = true});
    const std::array names{summarizer.names().intern("k", true), summarizer.names().intern("ncclKernel", true),
                           summarizer.names().intern("fill", false)};
    const auto process = summarizer.open_process({});
    const auto stream = process->open_stream();
    std::array<std::array<int, 3>, 300> running{};
    for (std::size_t count = 0, most = 1 + dice.below(12); count < most; ++count) {
      const auto kind = count == 0 ? 0 : dice.below(3);
      const auto start = static_cast<std::int64_t>(dice.below(250));
      const auto end = start + 1 + static_cast<std::int64_t>(dice.below(40));
      if (kind < 2) stream->add(std::array{aorta_dispatch{names.at(kind), 0, start, end}});
      if (kind == 2) stream->add(std::array{aorta_copy{names.at(kind), 0, start, end}});
      for (auto at = start; at < end; ++at) ++running.at(static_cast<std::size_t>(at)).at(kind);
    }
    stream->close();
    process->close();
    Strings warnings;
    auto summary = summarizer.summary(warnings);
    const TraceGoals goals{.timeline = true, .occupancy = true};
    Meanings meanings(summarizer.names(), goals.window);
    run_trace_passes(summarizer.events(), meanings, filter, goals, summary, warnings);
    const auto& parts = or_none(summary.timeline).devices.at(0).parts;
    const auto& use = or_none(summary.devices.at(0).occupancy);
    const auto count = [&](auto holds) { return std::ranges::count_if(running, holds); };
    REQUIRE(parts[Cause::kernel] == count([](auto now) { return now[0] > 0; }));
    REQUIRE(parts[Cause::communication] == count([](auto now) { return now[0] == 0 && now[1] > 0; }));
    REQUIRE(parts[Cause::copy] == count([](auto now) { return now[0] + now[1] == 0 && now[2] > 0; }));
    REQUIRE(use.busy_ns == count([](auto now) { return now[0] + now[1] + now[2] > 0; }));
    REQUIRE(use.overlapped_ns == count([](auto now) { return now[0] + now[1] > 1; }));
    REQUIRE(use.idle_ns == parts.idle());
  }
}

TEST_CASE("A step is the whole model, and never one of its layers") {
  for (const std::size_t layers : {1, 4, 32, 80}) {
    const auto step = model_step(layers);
    CHECK(Launches().run(step).steps().empty());
    for (const std::size_t count : {3, 7, 50}) {
      const auto edges = Launches().run({20, 21}).pause().run(step, count).steps();
      REQUIRE(edges.size() == count + 1);
      CHECK(edges.front() == 2);
      CHECK(edges[1] - edges[0] == step.size());
    }
  }
}

TEST_CASE("An autotuner's attempts are not the steps, though they are most of the launches") {
  Launches launches;
  for (int attempt = 0; attempt < 8; ++attempt) launches.pause().run({1}, 120).run({2, 1}, 400);
  const auto edges = launches.pause().run({3}).run({1}, 200).steps();
  REQUIRE(edges.size() == 201);
  CHECK(edges.front() == 8 * 920 + 1);
}

TEST_CASE("Launches in random order have no steps") {
  Dice dice(5);
  for (int round = 0; round < 200; ++round) {
    std::vector<aorta_name> names(30 + dice.below(500));
    const auto kinds = 6 + dice.below(40);
    for (auto& name : names) name = static_cast<aorta_name>(1 + dice.below(kinds));
    REQUIRE(Launches().run(names).steps().empty());
  }
}

TEST_CASE("Microseconds keep every digit") {
  Dice dice(2);
  for (int round = 0; round < 2000; ++round) {
    const auto ns = dice.engine()() >> (2 + dice.below(60));
    REQUIRE(chrome::parse_microseconds(text_of("{}.{:03}", ns / 1000, ns % 1000)) == ns);
  }
  CHECK(chrome::parse_microseconds("19773.048999999999") == 19'773'049);
  CHECK(chrome::parse_microseconds("1.5e3") == 1'500'000);
  CHECK(chrome::parse_microseconds("-2") == -2000);
  for (const char* flawed : {"", "null", "1e300", "12x", "99999999999999999999"})
    CHECK(!chrome::parse_microseconds(flawed));
}

TEST_CASE("A flaw in one trace event costs no other") {
  Dice dice(7);
  const std::string event = R"({"ph": "X", "name": "k<a, b>", "ts": 1.5, "args": {"grid": [1, 2], "s": "x"}})";
  for (int round = 0; round < 5000; ++round) {
    auto flawed = event;
    for (auto count = 1 + dice.below(2); count > 0; --count)
      flawed.insert(20 + dice.below(flawed.size() - 21), 1, std::string_view("\"\\\n,:").at(dice.below(5)));
    const auto text = text_of(R"({0}, {1}, {{"ph": "X", "name": "next"}}, {0}])", event, flawed);
    const auto padded = text + std::string(chrome::padding, '\0');
    Strings names;
    const auto outcome = chrome::scan_events({padded.data(), text.size()},
                                             [&](const chrome::Event& each) { names.emplace_back(each.name); });
    INFO(flawed);
    REQUIRE(names.size() + outcome.unreadable >= 4);
    REQUIRE(Strings(names.end() - 2, names.end()) == Strings{"next", "k<a, b>"});
  }
}

}  // namespace aorta
