#include "core/report/words/findings.hpp"

#include "schemas/gpu/kernel_names.hpp"
#include "support/display.hpp"
#include "support/format.hpp"

namespace aorta {
namespace {

std::string times_a_step(double count, std::string_view noun) {
  // The few steps that are replayed cannot tell how rare it is.
  if (count < 0.95) return text_of("fewer than one {} a step", noun);
  return text_of("{} a step", count_of(static_cast<std::size_t>(std::llround(count)), noun));
}

// ", most of all in head, at gpt.py:52 in forward"
std::string at_place(const Where& where, bool with_module = false) {
  const auto module = with_module && !where.module.empty() ? ", most of all in " + where.module : "";
  return where.file.empty() ? module
                            : text_of("{}, {} {}", module, where.is_first_line ? "in" : "at", describe_source(where));
}

std::string what_is_called(const Where& where) {
  return abbreviate(!where.operator_name.empty() ? where.operator_name : where.call, 60);
}

FindingWords words_for_host(const Finding& finding) {
  const auto& seen = finding.observed;
  const auto time = rough_duration(seen.time_ns);
  const auto at = at_place(finding.where);
  const bool is_native = seen.variety == FindingCase::no_framework;
  switch (finding.kind) {
    case FindingKind::data_loading:
      if (seen.variety == FindingCase::has_workers)
        return {"Load data faster", text_of("The job waits {} a step for the DataLoader's workers{}.", time, at),
                "Raise num_workers, or do less for each sample. Each worker takes a core and some memory."};
      return {"Load data in workers", text_of("The DataLoader takes {} a step in the main process{}.", time, at),
              "Give the DataLoader num_workers, such as 8, or do less for each sample. Each worker needs a spare core "
              "and some memory."};
    case FindingKind::host_work:
      if (seen.variety == FindingCase::garbage_collection)
        return {"Stop collecting garbage in every step",
                text_of("Python's garbage collector takes {} a step{}.", time, at),
                "Take gc.collect() out of the loop. If there is none, call gc.freeze() once the model is built."};
      if (seen.variety == FindingCase::anomaly_detection)
        return {"Turn anomaly detection off",
                "It saves a Python stack for every operator, and checks every gradient for NaN.",
                "Take out torch.autograd.set_detect_anomaly(True), or detect_anomaly(), unless you are hunting a NaN."};
      if (seen.variety == FindingCase::element_by_element)
        return {
            "Work on whole tensors",
            text_of("A Python loop takes {} a step to read a tensor one element at a time{}.", time, at),
            "Use tensor operations, or call .tolist() once and loop over that. The gain is the most that could go."};
      if (seen.variety == FindingCase::held_up)
        return {"Find what holds the program up",
                text_of("It stands still for {} a step, in another part of a library each time{}. Unless that code has "
                        "more to do now and then, another thread holds Python's lock, or the process loses its core.",
                        time, at),
                "With pin_memory=True, a DataLoader's thread holds the lock for large batches: make them smaller, such "
                "as by converting uint8 pictures on the GPU. Otherwise move other threads' work into processes, or "
                "free a core."};
      return {"Take this work out of the step",
              text_of("The CPU spends {} a step{} on work of its own{}.", time,
                      what_is_called(finding.where).empty() ? "" : " in " + what_is_called(finding.where),
                      at_place(finding.where, true)),
              at.empty() ? "Record with Python stacks, or put markers around the suspects, to see what it does there."
                         : "Do that work less often, ahead of time, or in another process."};
    case FindingKind::sync:
      if (seen.variety == FindingCase::upload)
        return {"Upload without waiting",
                text_of("{} copies to the GPU and waits for it{}: {}.", what_is_called(finding.where), at,
                        times_a_step(seen.count, "wait")),
                "Keep that tensor on the GPU, or copy it from pinned memory with non_blocking=True."};
      return {"Wait for the GPU less often",
              text_of("{} makes the host wait, and the GPU then runs dry{}: {}.", what_is_called(finding.where), at,
                      times_a_step(seen.count, "wait")),
              is_native ? "A stream keeps its own order, so wait only where the host needs a result."
                        : "Keep the values on the GPU, and read them together, once in many steps."};
    case FindingKind::allocator:
      return {"Keep memory from step to step",
              text_of("Memory is taken from the driver or given back to it{}: {}, such as {}.", at,
                      times_a_step(seen.count, "call"), finding.where.call),
              is_native ? "Allocate once, before the loop, or use the stream-ordered allocator."
                        : "Take torch.cuda.empty_cache() out of the loop; the job then holds its peak memory. If there "
                          "is none, memory is short or shapes vary: try expandable segments."};
    case FindingKind::compilation:
      return {
          "Stop compiling in every step", text_of("Compiling or tuning takes {} of a steady step{}.", time, at),
          "Run with TORCH_LOGS=recompiles to see why. Pad the inputs to a few shapes, or compile with dynamic=True."};
    default:
      return {"Launch the step as a graph",
              text_of("The GPU waits between {}, which take {} each on average.", times_a_step(seen.count, "kernel"),
                      rough_duration(seen.time_ns / seen.count)),
              is_native ? "Merge the small kernels, or capture them in a graph."
                        : "Use torch.compile(mode=\"reduce-overhead\") or a CUDA graph, which need fixed shapes and no "
                          "waits, or use larger batches."};
  }
}

FindingWords words_for_copies(const Finding& finding) {
  const auto& seen = finding.observed;
  const bool is_download = seen.variety == FindingCase::download;
  const auto moved = text_of("{} a step go {} the GPU", bytes_text(seen.bytes), is_download ? "from" : "to");
  if (finding.kind == FindingKind::exposed_copy)
    return {"Copy while the GPU computes",
            text_of("{} on the stream that computes{}, and its kernels wait {} for that.", moved,
                    at_place(finding.where), rough_duration(seen.time_ns)),
            is_download ? "Copy on a second stream, into pinned memory."
                        : "Upload the next batch on a second stream. That holds one more batch on the GPU."};
  return {is_download ? "Download less, or into pinned memory" : "Pin the memory that is uploaded",
          text_of("{} through pageable memory, at {:.1f} GB/s{}.", moved, seen.bytes / seen.time_ns,
                  at_place(finding.where)),
          seen.variety == FindingCase::no_framework ? "Allocate that memory as pinned, and copy asynchronously."
          : is_download                             ? "Copy less often, or into a pinned buffer with non_blocking=True."
                                                    : "Use pin_memory=True, and copy with non_blocking=True."};
}

FindingWords words_for_precision(const Finding& finding) {
  const auto& seen = finding.observed;
  const auto evidence = text_of("Products of 32-bit numbers take {} a step{}.", rough_duration(seen.time_ns),
                                at_place(finding.where, true));
  if (seen.variety == FindingCase::amid_half_precision)
    return {"Use 16 bits in the remaining products", evidence,
            "Let them run under autocast, like the others. They then keep about three digits."};
  if (seen.variety == FindingCase::uses_tf32)
    return {"Use mixed precision", evidence,
            "Run the forward pass under torch.autocast with bfloat16. Products then keep about three digits."};
  return {"Allow TF32", evidence,
          text_of("{} Products then keep about three digits.",
                  seen.variety == FindingCase::no_framework ? "Set the BLAS library's math mode to TF32."
                                                            : "Call torch.set_float32_matmul_precision(\"high\").")};
}

FindingWords words_for_kernels(const Finding& finding) {
  const auto& seen = finding.observed;
  const auto time = rough_duration(seen.time_ns);
  const auto at = at_place(finding.where, true);
  const auto kernel = short_kernel_name(finding.where.kernel, 50);
  switch (finding.kind) {
    case FindingKind::alignment:
      if (seen.dimension == 0)
        return {"Pad a matrix to a multiple of 64",
                text_of("Kernels for unaligned matrices take {} a step{}.", time, at),
                "Record shapes to see which size it is."};
      return {text_of("Pad the size {} to {}", seen.dimension, (seen.dimension + 63) / 64 * 64),
              text_of("Products with that size miss the fast kernels, and take {} a step{}.", time, at),
              "Round it up where the layer is built, and ignore the extra outputs."};
    case FindingKind::attention:
      return {
          "Use fused attention",
          text_of("Attention runs as separate products and a softmax, which take {} a step{}.", time, at),
          "Call scaled_dot_product_attention on 16-bit inputs, and let it choose its back end. That saves memory too."};
    case FindingKind::layout:
      return {"Use the channels-last layout",
              text_of("Convolutions turn their tensors around, in {}{}.", times_a_step(seen.count, "kernel"), at),
              "Move the model and its inputs with .to(memory_format=torch.channels_last). The gain is a rough guess."};
    case FindingKind::optimizer:
      return {
          "Use the fused optimizer",
          text_of("The optimizer takes {} in {}{}.", time, times_a_step(seen.count, "kernel"), at_place(finding.where)),
          "Pass fused=True to it."};
    case FindingKind::recomputation:
      return {
          "Recompute less",
          text_of("Forward kernels run again in the backward pass, for {} a step{}.", time, at_place(finding.where)),
          "Turn activation checkpointing off, or use it for fewer layers. That needs more GPU memory."};
    case FindingKind::fusion:
      return {"Fuse the elementwise kernels",
              text_of("Runs of them take {} in {}{}.", time, times_a_step(seen.count, "kernel"), at),
              seen.variety == FindingCase::no_framework
                  ? "Do each run in one kernel."
                  : "Use torch.compile, which takes a minute or so at the start."};
    case FindingKind::slow_kernel:
      return {
          "Speed up " + kernel,
          seen.counters ? text_of("It takes {}. {}", time, seen.counters->text)
                        : text_of("{} takes {} a step, and moves its data at {:.0f}% of the GPU's peak{}.",
                                  finding.where.operator_name, time, 100 * seen.share_of_peak.value_or(0), at),
          "Look for scattered or strided access, and for too few blocks. The gain is what a good kernel would reach."};
    case FindingKind::straggler:
      return {text_of("Bring rank {} up to the others", finding.where.rank.value_or(0)),
              text_of("They wait for it in collectives. It loses most {}{}.",
                      kernel.empty() ? "on the host" : "in " + kernel, at_place(finding.where)),
              "Check its share of the work, its GPU's clock, and what else runs on its host."};
    default:
      return {"Hide the communication",
              text_of("Computing waits for collectives, which take {} in {}.", time, times_a_step(seen.count, "call")),
              "Start them earlier, as with smaller buckets or prefetching, or send less. Only part of this may be "
              "within reach."};
  }
}

}  // namespace

std::string rough_duration(double ns) {
  const auto* unit = ns >= 999.5e6 ? "s" : (ns >= 99.5e3 ? "ms" : "us");
  const double value = ns / (ns >= 999.5e6 ? 1e9 : (ns >= 99.5e3 ? 1e6 : 1e3));
  return text_of("{:.{}f} {}", value, value >= 9.95 ? 0 : (value >= 0.995 ? 1 : 2), unit);
}

std::string describe_source(const Where& where) {
  if (where.file.empty()) return "";
  // A long path loses its first folders.
  constexpr std::size_t longest_path = 50;
  const auto cut =
      where.file.size() > longest_path ? where.file.find('/', where.file.size() - longest_path + 3) : std::string::npos;
  const auto file = cut != std::string::npos ? "..." + where.file.substr(cut) : abbreviate(where.file, longest_path);
  const auto through = where.through.empty() ? "" : ", through " + where.through;
  if (!where.line || (where.is_first_line && where.function == "<module>")) return file + through;
  if (where.is_first_line) return text_of("{} (starts at {}:{}){}", where.function, file, *where.line, through);
  return text_of("{}:{}{}{}", file, *where.line, where.function == "<module>" ? "" : " in " + where.function, through);
}

FindingWords describe_finding(const Finding& finding) {
  if (finding.kind <= FindingKind::launch_bound) return words_for_host(finding);
  if (finding.kind <= FindingKind::exposed_copy) return words_for_copies(finding);
  return finding.kind == FindingKind::precision ? words_for_precision(finding) : words_for_kernels(finding);
}

std::string describe_gain(const Finding& finding, double before_ns) {
  if (!finding.gain_ns || !finding.step_after_ns) return "";
  const double alone_ns = *finding.gain_ns;
  const double here_ns = before_ns - *finding.step_after_ns;
  if (std::abs(here_ns - alone_ns) > 0.15 * here_ns)
    return text_of("about {} more ({} if it were the only fix)", rough_duration(here_ns),
                   alone_ns < 0.05 * here_ns ? "nothing" : rough_duration(alone_ns));
  const double low_ns = finding.gain_low_ns.value_or(alone_ns);
  const double high_ns = finding.gain_high_ns.value_or(alone_ns);
  const auto range =
      high_ns - low_ns > 0.15 * alone_ns ? text_of(" ({} to {})", rough_duration(low_ns), rough_duration(high_ns)) : "";
  return text_of("about {}{}", rough_duration(here_ns), range);
}

std::string describe_finding_change(const FindingChange& change) {
  const auto words = describe_finding(change.finding);
  const auto size = rough_duration(std::abs(change.change_ns));
  if (change.change_ns < 0)
    return text_of("One of the baseline's costs {} about {}: {}",
                   change.is_on_one_side ? "is gone, which saves" : "has shrunk by", size, words.evidence);
  return text_of("{} about {}: {} {}", change.is_on_one_side ? "It has a new cost of" : "One of its costs has grown by",
                 size, words.evidence, words.fix);
}

std::string describe_outlook(const Diagnosis& diagnosis) {
  const auto& step = diagnosis.step;
  const auto* subject = diagnosis.steps > 0 ? "A step takes" : "The recording has no steps. As a whole it takes";
  auto text = step.unprofiled_ns ? text_of("{} {}{} without the profiler", subject, step.measured ? "" : "about ",
                                           rough_duration(*step.unprofiled_ns))
                                 : text_of("{} {} under the profiler", subject, rough_duration(step.recorded_ns));
  if (diagnosis.findings.empty())
    return text + (diagnosis.fits ? ". Nothing large is left that aorta knows how to fix."
                                  : ". This recording cannot show what to fix.");
  const auto least_ns = diagnosis.findings.back().step_after_ns;
  if (least_ns && rough_duration(*least_ns) == rough_duration(step.unprofiled_ns.value_or(0)))
    return text + ", and little is left to gain.";
  return least_ns ? text_of("{}, and could take {}.", text, rough_duration(*least_ns)) : text + ".";
}

Strings describe_limits(const Diagnosis& diagnosis) {
  Strings limits;
  const auto& step = diagnosis.step;
  if (!diagnosis.fits && step.measured && std::abs(step.recorded_ns / step.unprofiled_ns.value_or(1) - 1) > 0.3) {
    limits.push_back(text_of("No gains are given, because the recorded steps took {}, and so are unlike the others.",
                             rough_duration(step.recorded_ns)));
    if (!diagnosis.findings.empty()) limits.back() += " The times in the findings are theirs.";
  } else if (!diagnosis.fits) {
    limits.push_back(
        std::abs(diagnosis.replayed_ns / step.recorded_ns - 1) > 0.1
            ? text_of("No gains are given, because a replay takes {} where the recording took {}. The job waits for "
                      "something that was not recorded, or its steps differ.",
                      rough_duration(diagnosis.replayed_ns), rough_duration(step.recorded_ns))
            : "No gains are given, because records are missing, or were timed while counters were collected.");
  } else if (step.unprofiled_ns && step.recorded_ns > 1.03 * *step.unprofiled_ns) {
    limits.push_back(text_of("Under the profiler it took {}. {}", rough_duration(step.recorded_ns),
                             step.measured
                                 ? "The figures above are scaled to the steps that were timed with no profiler."
                                 : "The profiler's cost is estimated from the recording."));
  }
  if (diagnosis.steps == 0)
    limits.emplace_back("It is treated as one step, so a finding may be a cost of starting that is paid only once.");
  if (!diagnosis.has_gpu_work)
    limits.emplace_back("The job gave no GPU any work, so only the host's side was looked at.");
  if (diagnosis.has_gpu_work && !diagnosis.has_calls)
    limits.emplace_back("The recording has no API calls, so the host's side is not known.");
  if (diagnosis.has_operators && (!diagnosis.has_frames || (!diagnosis.has_shapes && diagnosis.has_gpu_work)))
    limits.push_back(text_of("The recording has no {}. `aorta explain -- COMMAND` records what is needed to say more.",
                             diagnosis.has_frames ? "shapes" : "Python stacks"));
  return limits;
}

}  // namespace aorta
