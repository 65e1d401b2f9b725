#pragma once

#include <aorta/plugin.hpp>

#include "support/text.hpp"

// For launchers that hide how the command ended. plugins/exec/protocol.hpp says how.
namespace aorta::rocm {

// Whether a shell script that forgets its quotes passes the text on whole.
bool survives_unquoted(std::string_view text);

// Sets the launch's command to run under `launcher`, to which the helper is known as `inner_helper`.
void enclose(const sdk::Call& call, const sdk::Launch& launch, const Strings& launcher,
             const std::string& inner_helper);
// After the pass. False if the command was never started, or not enclosed.
bool take_proof_of_start(const std::string& folder);

}  // namespace aorta::rocm
