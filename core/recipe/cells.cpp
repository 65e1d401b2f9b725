#include "core/recipe/cells.hpp"

#include <array>
#include <set>

#include "core/recipe/matrix.hpp"
#include "support/digest.hpp"
#include "support/json.hpp"

namespace aorta {
namespace {

// Files of the run directory, which a cell's folder must not displace.
constexpr std::array reserved_cell_names{"environments", "sidecars"};
constexpr std::array reserved_cell_suffixes{".json", ".md",     ".yaml", ".html",   ".csv",
                                            ".xml",  ".sqlite", ".txt",  ".partial"};

void check_cell_names(const std::vector<Cell>& cells, const Node& root) {
  std::set<std::string_view> names;
  for (const auto& cell : cells) {
    if (!names.insert(cell.name).second) {
      fail("{}: two cells are named '{}'. Remove the repeated entry, or name the cells under 'cells:'.", root.origin,
           cell.name);
    }
    const bool named_by_user = root.find("cells") != nullptr || !has_text(cell.name, "_");
    const auto ends_name = [&](const char* suffix) { return cell.name.ends_with(suffix); };
    if (contains(reserved_cell_names, cell.name) ||
        (named_by_user && std::ranges::any_of(reserved_cell_suffixes, ends_name))) {
      fail("{}: the cell name '{}' could collide with a file of the run directory; choose another", root.origin,
           cell.name);
    }
  }
}

}  // namespace

std::vector<Cell> plan_cells(const Node& root) {
  constexpr double most_combinations_listed = 5e6;
  const Matrix matrix(root);
  const bool is_narrowed = root.find("only_if") != nullptr;
  const auto refuse = [&](const std::string& count) {
    fail(
        "{}: this makes {} cells, and the limit is {}. Split the sweep, or add --search 100 to try the most promising.",
        root.origin, count, max_cells);
  };
  if (matrix.combinations() > (is_narrowed ? most_combinations_listed : max_cells))
    refuse(text_of("{}{:.0f}", is_narrowed ? "up to " : "", matrix.combinations()));

  std::vector<Cell> cells;
  std::size_t bytes = 0;
  Point point(matrix.axes().size());
  do {
    if (!matrix.allows(point)) continue;
    if (cells.size() == max_cells) refuse(text_of("over {}", max_cells));
    bytes += bytes_of(cells.emplace_back(matrix.cell_at(point)));
    if (bytes > most_plan_bytes) refuse_plan_size(root.origin);
  } while (matrix.advance(point));
  if (cells.empty()) root.require("only_if").reject("no combination of the axes meets it, so there is nothing to run");
  check_cell_names(cells, root);
  return cells;
}

std::size_t baseline_index(const std::vector<Cell>& cells, const Node& root) {
  const auto* confound = root.find("confound");
  const auto* named = confound != nullptr ? confound->find("baseline_cell") : nullptr;
  const auto found = std::ranges::find_if(cells, [&](const Cell& cell) {
    if (named != nullptr) return cell.name == named->as_text();
    return root.find("search") != nullptr || root.find("bisect") != nullptr ||
           std::ranges::all_of(cell.mitigations, [](const std::string& name) { return name == "none"; });
  });
  if (found != cells.end()) return static_cast<std::size_t>(found - cells.begin());
  if (named == nullptr) return 0;
  Strings names;
  for (const auto& cell : cells) names.push_back(cell.name);
  named->reject(text_of("there is no cell '{}'.{} The cells are: {}", named->text, did_you_mean(named->text, names),
                        abbreviate(join(names, ", "), 400)));
}

Strings unused_params(const Node& root) {
  Strings unused;
  if (root.find("params") == nullptr) return unused;
  const auto everything = to_json(root.to_value(), JsonStyle::bytes);
  for (const auto& param : root.find("params")->members()) {
    if (!has_text(everything, "{" + param.key + "}")) unused.push_back(param.key);
  }
  return unused;
}

std::string folder_name(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string name;
  for (auto rest = text; !rest.empty(); rest.remove_prefix(std::max<std::size_t>(1, utf8_sequence_length(rest)))) {
    name += is_word_character(rest[0]) || rest[0] == '.' || rest[0] == '-' ? rest[0] : '_';
  }
  if (name.empty() || name == "." || name == "..") return "_";
  return name.size() <= longest ? name : text_of("{}_{}", name.substr(0, longest - 13), sha256(text).substr(0, 12));
}

}  // namespace aorta
