#pragma once

#include "core/model/facts/gates.hpp"
#include "core/store/run.hpp"

namespace aorta {

// "rate <= 3%", "peak_memory_mib at most 900"
std::string name_of_gate(const GateRule& rule);

// Why the gate has its status. The run has the names from which a misspelt one is guessed.
std::string describe_gate(const GateResult& result, const Run& run);

}  // namespace aorta
