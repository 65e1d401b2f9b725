#pragma once

#include <map>
#include <string>

#include "core/recipe/recipe.hpp"

namespace aorta {

// Applies a recipe's `redaction`. Variables that look like credentials are dropped whatever it says.
class Redactor {
 public:
  explicit Redactor(Redaction rules) : rules_(std::move(rules)) {}

  // Notes the values of hidden variables in a document, or of one variable, so that text() finds them in logs too.
  void learn(const Value& document) { scrub(document, Place::anywhere); }
  void learn(std::string_view name, std::string_view value);

  // One path or address gets one number throughout: <PATH:1>, <IPV4:1>, <IPV6:1>.
  std::string text(std::string_view original);
  // Drops hidden variables, and applies text() to every string.
  Value document(const Value& original) { return scrub(original, Place::anywhere); }
  // Drops the NAME=value lines of hidden variables.
  std::string env_file(std::string_view original);

 private:
  enum class Place { anywhere, among_variables, among_mitigations };

  bool hides(std::string_view name, std::string_view value) const;
  std::string hide_assignments(std::string_view original) const;
  void remember(std::string_view value);
  Value scrub(const Value& value, Place place);
  std::string placeholder(const char* kind, std::string_view original);

  Redaction rules_;
  Strings secret_values_;  // longest first
  std::map<std::string, std::map<std::string, std::size_t, std::less<>>> numbers_;
};

}  // namespace aorta
