#pragma once

#include "core/model/facts/conclusions.hpp"

namespace aorta {

// The sentences about one finding.
struct FindingWords {
  std::string title;     // what to do, in a few words
  std::string evidence;  // what was seen, and where
  std::string fix;       // how, and what it costs
};

FindingWords describe_finding(const Finding& finding);
// "train.py:83, in step"; empty if no source is known.
std::string describe_source(const Where& where);
// "About 45 ms (38 to 47).", for the finding that follows a step of `before_ns`. Empty if it has no gain.
std::string describe_gain(const Finding& finding, double before_ns);
std::string describe_finding_change(const FindingChange& change);

// The first sentence of an explanation.
std::string describe_outlook(const Diagnosis& diagnosis);
// What a reader must know of how far to trust it, and what a fuller recording would add.
Strings describe_limits(const Diagnosis& diagnosis);

// With no more digits than an estimate has.
std::string rough_duration(double ns);

}  // namespace aorta
