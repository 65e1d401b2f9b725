#pragma once

#include "core/model/facts/findings.hpp"
#include "core/store/run.hpp"

namespace aorta {

// The finding's facts, with its sentences and the switch that answers it.
Value finding_entry(const Finding& finding);

// What `aorta explain --format json` prints, and explain.schema.json describes.
Value explanation_document(const Diagnosis& diagnosis);

// Of a run with one cell, or of `aorta explain --try`, which adds what was tried. Null if there is nothing to explain.
Value explanation_of_run(const Run& run);

// That document for a terminal.
std::string explanation_text(const Value& document);

}  // namespace aorta
