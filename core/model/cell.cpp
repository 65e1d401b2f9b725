#include "core/model/cell.hpp"

#include "support/fields.hpp"

namespace aorta {

Strings Cell::whole_command() const {
  auto words = launcher;
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

std::string Cell::server_key() const {
  return service.empty() ? "" : join({typed_command(env, service), shell_words(setup), folder}, "\n");
}

void Cell::fields(Fields& field) {
  field("name", name);
  field("mitigations", mitigations);
  field("env", env);
  field("params", params);
  field("command", command);
  field("setup", setup);
  field("prepare", prepare);
  field.if_any("launcher", launcher);
  field.if_any("service", service);
  field.if_any("folder", folder);
}

}  // namespace aorta
