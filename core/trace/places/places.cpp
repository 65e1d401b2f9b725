#include "core/trace/places/places.hpp"

#include "core/trace/operators/flops.hpp"

namespace aorta {
namespace {

double weight_of(const PlaceCost& cost) { return cost.total_ns + cost.host_ns; }

// The user's own frame, or else a framework's.
const FrameNode& source_frame(const CallStacks& stacks, std::uint32_t node) {
  const auto& frame = stacks.frame(node);
  return stacks.frame(frame.users != 0 ? frame.users : frame.frameworks);
}

std::string framework_beneath(const CallStacks& stacks, std::uint32_t node) {
  const auto& framework = stacks.frame(stacks.frame(node).users != 0 ? stacks.frame(node).frameworks : 0);
  return framework.file != 0 ? text_of("{} in {}", stacks.text(framework.name), stacks.text(framework.file)) : "";
}

struct ModuleBranch {
  PlaceCost cost;
  std::map<std::string, ModuleBranch> children;
};

void list_modules(const ModuleBranch& parent, std::size_t depth, std::vector<ModuleRow>& rows) {
  std::vector<const std::pair<const std::string, ModuleBranch>*> children;
  for (const auto& child : parent.children) children.push_back(&child);
  std::ranges::stable_sort(children, std::greater(), [](const auto* child) {
    return std::pair(child->second.cost.total_ns, child->second.cost.host_ns);
  });
  for (const auto* child : children) {
    rows.push_back({child->second.cost, child->first, depth});
    list_modules(child->second, depth + 1, rows);
  }
}

// Products of 32-bit numbers may run as TF32, which only their speed tells.
double peak_tflops(const Peaks& peaks, int element_bytes, double reached) {
  if (element_bytes == 4) return reached > peaks.fp32_tflops ? peaks.tf32_tflops : peaks.fp32_tflops;
  return element_bytes == 2 ? peaks.fp16_tflops : (element_bytes == 1 ? peaks.fp8_tflops : 0);
}

// Its share is that of whichever limit it is nearer to.
void add_rates(double flops, const Peaks& peaks, ShapeRow& row) {
  const auto note_share = [&](double reached, double peak) {
    if (peak > 0) row.share_of_peak = std::max(row.share_of_peak.value_or(0), reached / peak);
  };
  if (const double bytes = operator_bytes(row.name, row.shapes, row.types); bytes > 0)
    note_share(row.gb_per_s.emplace(bytes * row.calls / row.total_ns), peaks.gb_per_s);
  if (flops == 0) return;
  const auto sizes = element_bytes(row.types);
  const double reached = row.tflops.emplace(flops * row.calls / row.total_ns / 1000);
  note_share(reached, peak_tflops(peaks, sizes.size() > 1 ? sizes[1] : 0, reached));
}

}  // namespace

PlaceCost& Places::cost_of_frame(const CallSite& site) {
  const auto& own = stacks_.op(site.forward_op != 0 ? site.forward_op : site.op);
  return by_frame_[std::uint64_t{stacks_.frame_of(site)} << 32U | stacks_.op(own.outermost).name];
}

void Places::add_work(const CallSite& site, double ns, double launches) {
  cost_of_frame(site).add({ns, 0, launches});
  auto& cost = by_worker_[stacks_.op(site.op).worker];
  cost.add({ns, 0, launches});
  if (std::exchange(cost.last_call, site.call) != site.call) ++cost.calls;
}

void Places::add_host_time(const CallSite& site, double ns) {
  if (site.frame == 0 && site.op == 0) return;
  cost_of_frame(site).host_ns += ns;
  if (const auto worker = stacks_.op(site.op).worker; worker != 0) by_worker_[worker].host_ns += ns;
}

std::vector<ModuleRow> Places::modules() const {
  ModuleBranch root;
  for (const auto& [key, cost] : by_frame_) {
    std::vector<aorta_name> path;
    for (auto node = stacks_.frame(key >> 32U).module; node != 0;
         node = stacks_.frame(stacks_.frame(node).parent).module)
      path.insert(path.begin(), stacks_.frame(node).name);
    auto* branch = &root;
    for (const auto name : path) {
      branch = &branch->children[stacks_.text(name)];
      branch->cost.add(cost);
    }
  }
  std::vector<ModuleRow> rows;
  list_modules(root, 0, rows);
  return rows;
}

std::vector<SourceRow> Places::sources() const {
  struct Source {
    SourceRow row;
    std::map<std::string, double> parts;
  };
  std::map<std::tuple<std::string, std::uint32_t, std::string, std::string>, Source> sources;
  for (const auto& [key, cost] : by_frame_) {
    const auto& innermost = stacks_.frame(key >> 32U);
    const auto& frame = source_frame(stacks_, key >> 32U);
    if (frame.file == 0) continue;
    const auto through = framework_beneath(stacks_, key >> 32U);
    const SourceRow row{
        {}, stacks_.text(frame.file), frame.line, frame.kind == AORTA_FRAME_LINE, stacks_.text(frame.name), through};
    auto& source = sources.try_emplace({row.file, row.line, row.function, through}, Source{row, {}}).first->second;
    source.row.add(cost);
    const auto operator_name = static_cast<aorta_name>(key);
    source.parts[stacks_.text(operator_name != 0 || innermost.kind != AORTA_FRAME_NATIVE ? operator_name
                                                                                         : innermost.name)] +=
        weight_of(cost);
  }
  std::vector<SourceRow> rows;
  for (const auto& [key, source] : sources) {
    rows.emplace_back(source.row).chiefly =
        std::ranges::max_element(source.parts, {}, [](const auto& part) { return part.second; })->first;
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const SourceRow& row) { return std::max(row.total_ns, row.host_ns); });
  return rows;
}

std::vector<ShapeRow> Places::shapes(const Peaks& peaks) const {
  std::map<std::array<std::string_view, 4>, std::pair<ShapeRow, double>> by_inputs;
  for (const auto& [worker, cost] : by_worker_) {
    if (worker == 0 || cost.total_ns == 0) continue;
    const auto& node = stacks_.op(worker);
    const std::array<std::string_view, 4> key{stacks_.text(node.name), stacks_.text(node.shapes),
                                              stacks_.text(node.types), stacks_.text(node.scalars)};
    auto& row =
        by_inputs
            .try_emplace(key, ShapeRow{{}, std::string(key[0]), std::string(key[1]), std::string(key[2])}, node.flops)
            .first->second.first;
    row.add(cost);
    row.calls += cost.calls;
  }
  std::vector<ShapeRow> rows;
  for (const auto& [key, entry] : by_inputs) add_rates(entry.second, peaks, rows.emplace_back(entry.first));
  std::ranges::stable_sort(rows, std::greater(), &ShapeRow::total_ns);
  return rows;
}

Where where_is(const CallStacks& stacks, const CallSite& site) {
  const auto node = stacks.frame_of(site);
  const auto& frame = source_frame(stacks, node);
  const auto& op = stacks.op(site.op);
  return {.file = stacks.text(frame.file),
          .line = frame.line != 0 ? std::optional(frame.line) : std::nullopt,
          .is_first_line = frame.line != 0 && frame.kind != AORTA_FRAME_LINE,
          .function = stacks.text(frame.name),
          .through = framework_beneath(stacks, node),
          .module = stacks.text(stacks.frame(stacks.frame(node).module).name),
          .operator_name = stacks.text(stacks.op(site.is_backward && op.worker != 0 ? op.worker : op.outermost).name)};
}

}  // namespace aorta
