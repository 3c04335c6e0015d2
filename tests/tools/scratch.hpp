// A temporary folder for a test's files.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <map>
#include <sstream>
#include <string>
#include <system_error>

#include <doctest/doctest.h>

/// The bytes of these values, one after another.
template <class T>
std::string bytes_of(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

/// A .npy file with this header and data.
inline std::string npy(const std::string& dictionary, const std::string& data, char version = 1) {
  const std::string length = bytes_of({dictionary.size()}).substr(0, version == 1 ? 2 : 4);
  return std::string("\x93NUMPY") + version + '\0' + length + dictionary + data;
}

inline bool mentions(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

class Scratch {
 public:
  using Files = std::map<std::string, std::string>;

  Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "gpux-test-XXXXXX";
    REQUIRE(mkdtemp(name.data()) != nullptr);
    folder_ = name;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return folder_ / name; }

  void write(const std::string& name, const std::string& contents) const { std::ofstream(path(name)) << contents; }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ostringstream contents;
    contents << std::ifstream(path(name)).rdbuf();
    return contents.str();
  }

  /// Everything in the folder, hidden or not.
  [[nodiscard]] Files files() const {
    Files found;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      const std::string name = entry.path().filename();
      found[name] = read(name);
    }
    return found;
  }

 private:
  std::filesystem::path folder_;
};
