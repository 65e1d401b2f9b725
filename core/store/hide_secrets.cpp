#include "core/store/hide_secrets.hpp"

#include <utility>

#include "core/model/secrets.hpp"
#include "core/recipe/cells.hpp"
#include "core/store/redactor.hpp"

namespace aorta {
namespace {

class SecretHider {
 public:
  explicit SecretHider(const Run& run) {
    redactor_.learn(run.manifest.recipe);
    // A parameter may only turn out to be a credential once it stands behind its flag.
    for (const auto& cell : run.manifest.cells) {
      for (const auto part : commands) redactor_.words(cell.*part);
      for (const auto& [name, value] : cell.env) redactor_.setting(name, or_none(value));
    }
  }

  void hide(Run& run) {
    auto& manifest = run.manifest;
    manifest.recipe = redactor_.document(manifest.recipe);
    manifest.reporters = redactor_.document(manifest.reporters);
    hide_each(manifest.cells, manifest.warnings, manifest.lasting_warnings, manifest.stale,
              manifest.steering.bisection);
    hide_each(run.cells, run.screened, run.warnings, run.cautions, run.recipe.labels);
  }

 private:
  static constexpr std::array commands{&Cell::command, &Cell::setup, &Cell::prepare, &Cell::launcher, &Cell::service};

  void hide(std::string& text) { text = redactor_.text(text); }
  void hide(Named<std::string>& setting) { setting.value = redactor_.setting(setting.name, setting.value); }
  void hide(Variable& variable) {
    if (variable.value) variable.value = redactor_.setting(variable.name, *variable.value);
  }
  void hide(Caution& caution) {
    std::visit(
        [this](auto& fact) {
          if constexpr (requires { fact.text; }) this->hide(fact.text);
          if constexpr (requires { fact.file; }) this->hide(fact.file);
        },
        caution.fact);
  }
  void hide(Culprit& culprit) {
    if (culprit.detail) culprit.detail = redactor_.setting(culprit.name, *culprit.detail);
  }
  void hide(BisectionOutcome& outcome) { hide_each(outcome.unusable, outcome.found); }
  void hide(CellNote& note) { hide(note.text); }
  void hide(Evidence& evidence) { hide(evidence.text); }
  void hide(BisectionState& bisection) { hide_each(bisection.outcome, bisection.result.text); }
  void hide(StoredTrial& trial) { hide(trial.evidence); }
  void hide(StoredCell& cell) {
    const auto name = cell.cell.name;
    hide_each(cell.cell, cell.error, cell.notes, cell.doubts, cell.trials);
    if (cell.cell.name != name) cell.folder = replace_all(cell.folder, name, cell.cell.name);
  }
  void hide(Cell& cell) {
    for (const auto part : commands) cell.*part = redactor_.words(cell.*part);
    hide_each(cell.env, cell.params);
    for (auto& [axis, value] : cell.settings) {
      // The value of an axis is in the cell's name, which must still differ from the others'.
      const auto original = std::exchange(value, redactor_.setting(axis, value));
      if (value != original)
        cell.name = replace_all(cell.name, folder_name(original), folder_name(stand_in_for(original)));
    }
  }

  template <typename T>
  void hide(std::optional<T>& maybe) {
    if (maybe) hide(*maybe);
  }
  template <typename T>
  void hide(std::vector<T>& items) {
    for (auto& item : items) hide(item);
  }
  template <typename... Parts>
  void hide_each(Parts&... parts) {
    (hide(parts), ...);
  }

  Redactor redactor_;
};

}  // namespace

void hide_secrets(Run& run) { SecretHider(run).hide(run); }

}  // namespace aorta
