// Follows `.loc` directives, and the chains of inlined calls that they describe.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include <gpux/ptx/instruction.hpp>
#include <gpux/ptx/syntax/cursor.hpp>
#include <gpux/ptx/syntax/expression.hpp>
#include <gpux/ptx/syntax/literal.hpp>

namespace gpux::detail::ptx {

class Locations {
 public:
  [[nodiscard]] SourceLine source() const { return source_; }
  [[nodiscard]] SourceLine caller() const { return caller_; }

  /// Reads what follows `.loc`.
  void read(Cursor& cursor) {
    const Place place = read_place(cursor);
    const std::optional<Place> call = read_call(cursor);
    source_ = caller_ = line_of(place);
    if (!call) {
      callers_.erase(place);
      return;
    }
    const auto inlined = callers_.find(*call);
    const SourceLine outer = inlined != callers_.end() ? inlined->second : line_of(*call);
    if (outer.file != source_.file) caller_ = outer;
    callers_[place] = caller_;
  }

 private:
  using Place = std::array<std::uint32_t, 3>;  // File, line and column.

  static SourceLine line_of(const Place& place) { return {.file = place[0], .line = place[1]}; }

  static Place read_place(Cursor& cursor) {
    const auto read = [&](const char* what) { return static_cast<std::uint32_t>(read_count(cursor, what)); };
    return {read("a file's number"), read("a line number"), read("a column number")};
  }

  /// Reads `, function_name label, inlined_at 1 2 3`, if it is there.
  static std::optional<Place> read_call(Cursor& cursor) {
    std::optional<Place> call;
    while (cursor.accept(',')) {
      if (cursor.accept("function_name")) {
        if (!cursor.accept(Token::Kind::word)) cursor.expect(Token::Kind::name, "a label");
        read_offset(cursor);
      } else if (cursor.accept("inlined_at")) {
        call = read_place(cursor);
      } else {
        cursor.fail_expecting("function_name or inlined_at");
      }
    }
    return call;
  }

  SourceLine source_;
  SourceLine caller_;
  /// Of each place whose latest `.loc` was inlined. A call is named by its place, and may itself have been inlined.
  std::map<Place, SourceLine> callers_;
};

}  // namespace gpux::detail::ptx
