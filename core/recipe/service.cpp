#include "core/recipe/service.hpp"

#include "core/recipe/steering.hpp"

namespace aorta {
namespace {

std::string checked_port(const Node& node, std::string_view text) {
  const auto number = parse_integer(text).value_or(0);
  if (text != port_placeholder && (number < 1 || number > 65535))
    node.reject(
        text_of("expected a port from 1 to 65535, or \"{}\" in quotes, but found '{}'", port_placeholder, text));
  return std::string(text);
}

Endpoint read_url(const Node& node) {
  const auto url = trim(node.as_text());
  const auto match = Regex(R"((?i)^http://(?:\[([0-9a-f:]+)\]|([\w.-]+))(?::([^/]+))?(/\S*)?$)").search(url);
  if (!match)
    node.reject(text_of(
        "expected a URL such as http://127.0.0.1:{}/health, but found '{}'. For https, wait for 'port' or 'log'.",
        port_placeholder, url));
  const auto& parts = match->groups;
  return {std::string(parts[1].value_or(parts[2].value_or(""))), checked_port(node, parts[3].value_or("80")),
          std::string(parts[4].value_or("/"))};
}

void read_readiness(const Node& ready, ServiceSettings& service) {
  ready.allow_keys({"http", "port", "log", "timeout"});
  if (const auto* port = ready.find("port")) {
    if (ready.find("http") != nullptr) port->reject("'http' names a port already; remove one of the two");
    // YAML takes {port} without quotes for a mapping.
    const bool is_bare = port->is_map() && port->children.size() == 1 && port->children[0].key == "port";
    service.endpoint = {.port = is_bare ? port_placeholder : checked_port(*port, trim(port->as_text()))};
  }
  if (const auto* url = ready.find("http")) service.endpoint = read_url(*url);
  if (const auto* log = ready.find("log")) service.log = Regex("(*ANYCRLF)(?m)" + log->as_regex().pattern());
  if (const auto* timeout = ready.find("timeout")) service.timeout = read_seconds(*timeout);
}

}  // namespace

ServiceSettings read_service(const Node& root) {
  const auto& node = root.require("service");
  node.allow_keys({"command", "ready", "timeout", "restart", "profile"});
  node.require("command");
  ServiceSettings service;
  if (const auto* timeout = node.find("timeout")) service.timeout = read_seconds(*timeout);
  if (const auto* ready = node.find("ready")) read_readiness(*ready, service);
  if (!service.endpoint && !service.log) service.endpoint.emplace();
  if (const auto* restart = node.find("restart"))
    service.restart = restart->as_one_of({Restart::round, Restart::trial, Restart::never});
  if (const auto* profile = node.find("profile")) service.is_profiled = profile->as_boolean();
  if (const auto* launcher = root.find("launcher"))
    launcher->reject("it does not go with 'service'; put the launcher's words at the start of the service's command");
  if (const auto* port = root.find("params") != nullptr ? root.find("params")->find("port") : nullptr)
    port->reject(text_of("with a service, {} is a free port that aorta chooses; give this parameter another name",
                         port_placeholder));
  return service;
}

}  // namespace aorta
