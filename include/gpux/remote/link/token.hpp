// Finds the secret that a server shares with its clients, or makes one. No message ever holds it.
#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <gpux/core/environment.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/read_file.hpp>
#include <gpux/core/trimmed.hpp>

namespace gpux::detail::remote::network {

inline constexpr std::size_t longest_token = 1024;

/// Whoever poses as a server gets a client's proof, and can test guesses against it at leisure.
inline constexpr std::size_t shortest_network_token = 16;

/// Whether a connection uses TLS: beyond loopback always, and there it also needs a long token.
inline Expected<bool> needs_tls(bool is_loopback, bool is_asked_for, std::string_view token) {
  if (is_loopback) return is_asked_for;
  if (token.size() >= shortest_network_token) return true;
  return failure(Errc::invalid_argument, "beyond loopback, a token needs ", shortest_network_token,
                 " characters or more; give `gpux serve` none, and it makes one");
}

/// One line, however an editor or a shell saved it. `origin` names it in errors.
inline Expected<std::string> parse_token(std::string text, std::string_view origin) {
  if (text.starts_with("\xEF\xBB\xBF")) {
    text.erase(0, 3);
  } else if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    std::erase(text.erase(0, 2), '\0');  // UTF-16, which PowerShell writes. This is right for ASCII.
  }
  const std::string_view token = trimmed(text);
  if (token.empty()) return failure(Errc::invalid_argument, "the token in ", origin, " is empty");
  if (token.size() > longest_token || std::ranges::any_of(token, [](unsigned char byte) { return byte < ' '; })) {
    return failure(Errc::invalid_argument, "the token in ", origin, " must be one line of text, of at most ",
                   longest_token, " bytes");
  }
  return std::string(token);
}

inline Expected<std::string> read_token(const std::filesystem::path& file) {
  GPUX_TRY(std::string text, read_file(file, 4 * longest_token));
  return parse_token(std::move(text), file.native());
}

/// The token that the options or the environment give, if any.
inline Expected<std::optional<std::string>> given_token(const std::optional<std::string>& token,
                                                        const std::optional<std::filesystem::path>& file) {
  std::optional<std::string> given;
  if (token) {
    GPUX_TRY(given, parse_token(*token, "the options"));
  } else if (file) {
    GPUX_TRY(given, read_token(*file));
  } else if (const std::string_view text = environment("GPUX_TOKEN"); !text.empty()) {
    GPUX_TRY(given, parse_token(std::string(text), "GPUX_TOKEN"));
  } else if (const std::string_view path = environment("GPUX_TOKEN_FILE"); !path.empty()) {
    GPUX_TRY(given, read_token(path));
  }
  return given;
}

/// Where this user's servers keep the token that they made, and where this user's clients look for one.
inline Expected<std::filesystem::path> own_token_file() {
  if (const std::string_view folder = environment("XDG_CONFIG_HOME"); folder.starts_with('/')) {
    return std::filesystem::path(folder) / "gpux/token";
  }
  if (const std::string_view home = environment("HOME"); home.starts_with('/')) {
    return std::filesystem::path(home) / ".config/gpux/token";
  }
  return failure(Errc::access_denied, "there is no token, and no HOME to keep one in; set GPUX_TOKEN");
}

inline Expected<std::string> read_own_token() {
  GPUX_TRY(const std::filesystem::path file, own_token_file());
  if (std::error_code ignored; std::filesystem::exists(file, ignored)) return read_token(file);
  return failure(Errc::access_denied, "there is no token; set GPUX_TOKEN to the server's, or copy its token file to ",
                 file.native());
}

/// 256 random bits, as a line of hexadecimal digits. Empty on failure.
inline std::string random_token_line() {
  std::array<unsigned char, 32> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) return {};
  constexpr std::string_view digits = "0123456789abcdef";
  std::string line;
  for (const unsigned byte : bytes) line += {digits[byte / 16], digits[byte % 16]};
  return line + '\n';
}

/// The file appears whole and private. Of servers that start together, the first one's stays.
inline Status write_new_token(const std::filesystem::path& file) {
  std::error_code ignored;  // Making the file then fails, and says why.
  std::filesystem::create_directories(file.parent_path(), ignored);
  std::string temporary = file.native() + ".XXXXXX";
  const std::string line = random_token_line();
  const int descriptor = line.empty() ? -1 : mkostemp(temporary.data(), O_CLOEXEC);
  const bool is_made = descriptor >= 0 &&
                       ::write(descriptor, line.data(), line.size()) == static_cast<ssize_t>(line.size()) &&
                       fsync(descriptor) == 0 && (link(temporary.c_str(), file.c_str()) == 0 || errno == EEXIST);
  const int number = errno;
  if (descriptor >= 0) {
    ::close(descriptor);
    unlink(temporary.c_str());
  }
  if (is_made) return {};
  return failure(Errc::io_failed, "cannot write a token to ", file.native(), ": ",
                 std::generic_category().message(number), "; set GPUX_TOKEN instead");
}

/// The token in `file`, which is made if need be, and must be this user's secret.
inline Expected<std::string> read_or_make_token(const std::filesystem::path& file) {
  struct stat facts{};
  if (stat(file.c_str(), &facts) != 0) {
    GPUX_TRY(write_new_token(file));
  } else if (facts.st_uid != geteuid() || (facts.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return failure(Errc::access_denied, "other users can get at the token in ", file.native(),
                   "; delete the file to have a new one made, or make it yours with mode 600");
  }
  return read_token(file);
}

}  // namespace gpux::detail::remote::network
