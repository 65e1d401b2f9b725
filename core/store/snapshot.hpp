#pragma once

#include <optional>

#include "support/named.hpp"
#include "support/text.hpp"

namespace aorta {

class Fields;

using MaybeText = std::optional<std::string>;

struct Gpu {
  std::string vendor;
  std::string name;
  std::string architecture;
  MaybeText driver;

  std::string describe() const;
  void fields(Fields& field);
};

struct HostFacts {
  std::string name;
  std::string kernel_release;
  std::string machine;
  MaybeText os;
  MaybeText cpu;
  std::int64_t cpu_count = 0;
  std::int64_t memory_gib = 0;

  void fields(Fields& field);
};

struct Toolkit {
  MaybeText version;

  void fields(Fields& field);
};

// host_env.json. It never holds a secret: only known families of variables are read, less those that look like
// credentials.
struct Snapshot {
  std::string captured_at;
  std::string aorta_version;
  HostFacts host;
  bool in_container = false;
  std::vector<Gpu> gpus;
  Toolkit rocm;
  Toolkit cuda;
  NamedList<std::string> variables;  // those that steer GPU software

  void fields(Fields& field);
};

Snapshot take_snapshot();
std::vector<Gpu> find_gpus();
NamedList<std::string> relevant_variables();

}  // namespace aorta
