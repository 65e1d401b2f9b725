#include "core/explain/replay.hpp"
#include <map>

namespace aorta {
namespace {

// The first round fills the queues.
constexpr std::size_t rounds_replayed = 3;

// The ranks that have come to one collective so far.
struct Meeting {
  std::size_t arrived = 0;
  double latest_ns = 0;
};

// One rank. It goes through its script until it must know when its peers join a collective. That is possible because
// work only ever waits for work that was launched before it.
class Player {
 public:
  Player(const Script& script, const std::vector<Alteration>& alterations, double profiler_factor)
      : script_(script),
        alterations_(alterations),
        factor_(profiler_factor),
        free_ns_(script.rank->queues + 1),
        ends_ns_(script.slots) {}

  bool is_done() const { return marks_ns_.size() == rounds_replayed; }
  double round_ns() const { return (marks_ns_.back() - marks_ns_.front()) / (rounds_replayed - 1); }
  // The collective at which it has stopped, if any.
  std::int32_t meeting() const { return meeting_; }
  double arrival_ns() const { return arrival_ns_; }

  void play() {
    while (!is_done() && meeting_ == no_link) {
      if (at_ == script_.actions.size()) {
        marks_ns_.push_back(std::max(host_ns_, gpu_ns_));
        at_ = 0;
      } else {
        take(script_.actions[at_], alterations_[at_]);
        at_ += meeting_ == no_link ? 1 : 0;
      }
    }
  }

  void leave_meeting(double start_ns) {
    run(script_.actions[at_], alterations_[at_], start_ns);
    meeting_ = no_link;
    ++at_;
  }

 private:
  double& queue_of(const Action& action, const Alteration& change) {
    return change.is_aside ? free_ns_.back() : free_ns_[action.work->queue];
  }
  double end_of(std::int32_t slot) const { return slot != no_link ? ends_ns_[static_cast<std::size_t>(slot)] : 0; }

  void run(const Action& action, const Alteration& change, double start_ns) {
    const double end_ns = queue_of(action, change) = start_ns + action.ns * change.kept;
    ends_ns_[static_cast<std::size_t>(action.slot)] = change.is_aside ? 0 : end_ns;
    gpu_ns_ = std::max(gpu_ns_, end_ns);
    if (!change.is_in_a_graph && (action.call == nullptr || action.call->works == 1))
      queued_ns_.at(launches_++ % launches_in_a_queue) = end_ns;
  }

  void launch(const Action& action, const Alteration& change) {
    const auto& delays = script_.delays;
    if (change.kept == 0) {
      ends_ns_[static_cast<std::size_t>(action.slot)] = std::max(queue_of(action, change), end_of(action.awaits));
      return;
    }
    const bool follows_in_a_graph =
        action.call != nullptr && action.work != &script_.rank->works[action.call->first_work];
    const bool blocks = action.call != nullptr && action.call->waited_for != no_link;
    if (!follows_in_a_graph && !change.is_in_a_graph)
      host_ns_ = std::max(host_ns_, queued_ns_.at(launches_ % launches_in_a_queue));
    const double gap_ns =
        follows_in_a_graph || change.is_in_a_graph ? std::min(delays.gap_ns, delays.graph_gap_ns) : delays.gap_ns;
    arrival_ns_ = std::max({host_ns_ + (blocks ? 0 : delays.latency_ns), queue_of(action, change) + gap_ns,
                            change.is_aside ? 0 : end_of(action.awaits) + gap_ns});
    arrival_ns_ += change.is_unblocked ? 0 : action.late_ns;
    meeting_ = action.collective;
    if (meeting_ == no_link) run(action, change, arrival_ns_);
  }

  void take(const Action& action, const Alteration& change) {
    if (action.kind == Action::Kind::work) return launch(action, change);
    if (action.kind == Action::Kind::wait && change.kept > 0) {
      const auto& call = *action.call;
      const double wake_ns = call.works > 0 || call.meaning.allocates ? 0 : script_.delays.wake_ns;
      host_ns_ = std::max(host_ns_, (call.meaning.drains_device ? gpu_ns_ : end_of(action.awaits)) + wake_ns);
    }
    host_ns_ += action.bare_ns(factor_) * change.kept;
  }

  const Script& script_;
  const std::vector<Alteration>& alterations_;
  double factor_;
  std::size_t at_ = 0;
  double host_ns_ = 0;
  double gpu_ns_ = 0;                                    // when all that has been launched ends
  std::vector<double> free_ns_;                          // by queue, and one more for work that is moved aside
  std::vector<double> ends_ns_;                          // by slot
  std::array<double, launches_in_a_queue> queued_ns_{};  // the ends of the latest launches
  std::size_t launches_ = 0;
  std::int32_t meeting_ = no_link;
  double arrival_ns_ = 0;
  std::vector<double> marks_ns_;  // the end of each round
};

// Lets those go on whose peers have all come. If there are none, the ranks launch their collectives in different
// orders, and the first goes on alone.
void hold_meetings(const Scripts& scripts, std::vector<Player>& players) {
  std::map<std::int32_t, Meeting> meetings;
  for (const auto& player : players) {
    if (player.meeting() == no_link) continue;
    auto& meeting = meetings[player.meeting()];
    meeting = {meeting.arrived + 1, std::max(meeting.latest_ns, player.arrival_ns())};
  }
  const auto is_complete = [&](const auto& entry) {
    return entry.second.arrived == scripts.members[static_cast<std::size_t>(entry.first)];
  };
  const bool is_stuck = std::ranges::none_of(meetings, is_complete);
  for (auto& player : players) {
    const auto entry = meetings.find(player.meeting());
    if (entry != meetings.end() && (is_stuck ? entry == meetings.begin() : is_complete(*entry)))
      player.leave_meeting(entry->second.latest_ns);
  }
}

}  // namespace

void Alteration::combine(const Alteration& other) {
  // Two fixes of one kernel each say what it could take. They do not multiply.
  kept = std::min(kept, other.kept);
  is_aside |= other.is_aside;
  is_in_a_graph |= other.is_in_a_graph;
  is_unblocked |= other.is_unblocked;
}

Alterations no_alterations(const Scripts& scripts) {
  Alterations none;
  for (const auto& script : scripts.ranks) none.emplace_back(script.actions.size());
  return none;
}

double replay_step_ns(const Scripts& scripts, const Alterations& alterations, double profiler_factor) {
  std::vector<Player> players;
  players.reserve(scripts.ranks.size());
  for (const auto& script : scripts.ranks) players.emplace_back(script, alterations[players.size()], profiler_factor);
  while (!std::ranges::all_of(players, &Player::is_done)) {
    for (auto& player : players) player.play();
    hold_meetings(scripts, players);
  }
  return std::ranges::max_element(players, {}, &Player::round_ns)->round_ns() / scripts.steps;
}

}  // namespace aorta
