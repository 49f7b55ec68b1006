// Reads and quotes UTF-8 text, the same in any locale. Only quoting and escaping allocate.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hornbeam {

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Removes spaces of any kind, and byte order marks, from both ends.
std::string_view trim(std::string_view text);

// Parses a decimal number such as 7, -0.5, 1e-07 or inf, to the nearest double.
std::optional<double> parse_number(std::string_view text);

// Parses true, yes, t or y and their opposites, in any letter case.
std::optional<bool> parse_boolean(std::string_view text);

// Writes each byte that is no part of a UTF-8 character as \xNN. The result may lie in `room`.
std::string_view escape_stray_bytes(std::string_view bytes, std::string& room);

// Makes a user's text fit for a message: in quotes, short, and with no control characters.
std::string quote(std::string_view text);

}  // namespace hornbeam
