#pragma once

#include <string>
#include <string_view>

// The one rule for what is a credential. It decides what reports, summaries and bundles may show, and never what a
// command is given.
namespace aorta {

// Stands where a credential was.
inline constexpr std::string_view hidden_text = "<REDACTED>";

// `name` is that of a variable, a parameter or a flag, in any case. Names such as HF_TOKEN or --api-key make a secret
// of anything but a switch. Names that only may be one, such as MAX_TOKEN_LEN or FUSION_PASS, do not if the value is a
// number or a plain word. Under any name, a value that holds a credential is one.
bool is_secret(std::string_view name, std::string_view value);

// Hides the credentials that need no name: in a URL, in an HTTP header, or with a well-known prefix.
std::string hide_unnamed_credentials(std::string_view text);

// A run stores this in place of a credential that a bisection varies. It tells two values apart, and gives neither
// away.
std::string stand_in_for(std::string_view secret);
// Such a stand-in, or text in which a credential was hidden.
bool holds_hidden_text(std::string_view text);

}  // namespace aorta
