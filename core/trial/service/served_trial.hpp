#pragma once

#include "core/trial/classify/classifier.hpp"
#include "core/trial/service/keeper.hpp"
#include "core/trial/way_to_run.hpp"

namespace aorta {

// One trial of a cell that has a service.
class ServedTrial final : public WayToRun {
 public:
  ServedTrial(const TrialContext& context, ServiceKeeper& keeper);

  // `prepare` talks to the server, so it waits for begin_pass.
  std::optional<std::string> prepare() override { return std::nullopt; }
  // Gets a server ready, warms it up and prepares it. Returns the client.
  WrappedCommand begin_pass(std::uint32_t pass) override;
  bool has_broken_down() const override { return server_->failure() || server_->death(); }
  std::vector<std::uint64_t> other_process_trees() const override {
    return {static_cast<std::uint64_t>(server_->root())};
  }
  // Adds what became of the server.
  void add_findings(std::uint32_t pass, Findings& findings) override;
  std::optional<std::string> end_pass(const Ending& ending, std::uint32_t pass, const std::string& stderr_log) override;

 private:
  void warm_up();

  const Recipe& recipe_ = context().recipe;
  const Cell& cell_ = context().cell;
  const TrialPaths& paths_ = context().paths;
  TrialResult& trial_ = context().trial;
  ServiceKeeper& keeper_;
  bool profiles_server_;
  Server* server_ = nullptr;
  std::vector<std::int64_t> started_ns_;
};

}  // namespace aorta
