#include "json.hpp"

#include <vector>

namespace gpux::command {
namespace {

std::string enclose(char open, std::span<const std::string> items, char close) {
  std::string json(1, open);
  for (const std::string& item : items) json.append(json.size() > 1 ? ", " : "").append(item);
  return json + close;
}

}  // namespace

std::string json_array(std::span<const std::string> items) { return enclose('[', items, ']'); }

std::string json_object(std::initializer_list<std::pair<std::string_view, std::string>> members) {
  std::vector<std::string> items;
  for (const auto& [name, value] : members) items.push_back(json_string(name) + ": " + value);
  return enclose('{', items, '}');
}

}  // namespace gpux::command
