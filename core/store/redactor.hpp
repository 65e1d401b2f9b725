#pragma once

#include <map>
#include <string>

#include "core/recipe/recipe.hpp"

namespace aorta {

// Takes credentials out of text and documents, along with whatever a recipe's `redaction` names. It first learns the
// values of credentials from where they are named, so that it also finds them where a command has merely printed them.
class Redactor {
 public:
  // It knows the credentials in aorta's own environment from the start.
  explicit Redactor(Redaction rules = {});

  void learn(const Value& document);
  void remember(std::string_view value);

  // Hides only the credentials that it has learnt.
  std::string without_known_values(std::string_view original) const;

  // One path or address gets one number throughout: <PATH:1>, <IPV4:1>, <IPV6:1>.
  std::string text(std::string_view original);
  // The words of a command, in which a flag names the word after it.
  Strings words(const Strings& original);
  // The value of a variable or a parameter.
  std::string setting(std::string_view name, std::string_view value);
  // Drops hidden variables, and applies the above to all else.
  Value document(const Value& original) { return scrub(original, Place::anywhere); }
  // Drops the NAME=value lines of hidden variables.
  std::string env_file(std::string_view original);

 private:
  enum class Place { anywhere, among_variables, among_parameters, among_mitigations };

  bool hides(std::string_view name, std::string_view value) const;
  std::string hide_named_values(std::string_view original);
  Value scrub(const Value& value, Place place);
  Value scrub_setting(const std::string& name, const Value& value);
  std::string placeholder(const char* kind, std::string_view original);

  Redaction rules_;
  bool is_learning_ = false;  // a log may hold any number of values, too many to search all text for
  Strings secret_values_;     // longest first
  std::map<std::string, std::map<std::string, std::size_t, std::less<>>> numbers_;
};

}  // namespace aorta
