// A kernel fault in words and as data: what happened, in which thread, and at which line.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <gpux/core/error.hpp>
#include <gpux/core/finding.hpp>
#include <gpux/core/message.hpp>
#include <gpux/host/kernel/launch.hpp>

namespace gpux::detail::host {

using Action = Finding::Action;

inline std::string hexadecimal(std::uint64_t value) {
  std::array<char, 16> digits{};
  return "0x" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr);
}

inline std::string describe(const Dim3& position) {
  return concat('(', position.x, ',', position.y, ',', position.z, ')');
}

/// "write of 4 bytes"
inline std::string describe(Action action, std::uint64_t bytes) {
  const char* verb = action == Action::write ? "write" : "atomic update";
  return (action == Action::read ? "read" : verb) + (" of " + counted(bytes, "byte"));
}

/// "a 128-byte buffer (argument 1)", "256 bytes of shared memory"
inline std::string describe(const Finding::Memory& memory) {
  if (memory.name.ends_with(" memory")) return counted(memory.size, "byte") + " of " + memory.name;
  const std::string argument = memory.argument ? concat(" (argument ", *memory.argument, ')') : "";
  return concat("a ", memory.size, "-byte ", memory.name, argument);
}

/// "write of 4 bytes at offset 16 of a 128-byte buffer", "read of 1 byte, 4 bytes before the start of a ..."
inline std::string describe(Action action, std::uint64_t bytes, const Finding::Memory& memory) {
  const auto offset = static_cast<std::uint64_t>(memory.offset);
  std::string place = concat(" at offset ", offset, " of ");
  if (memory.offset < 0) {
    place = ", " + counted(0 - offset, "byte") + " before the start of ";
  } else if (offset >= memory.size) {
    place = ", " + counted(offset - memory.size, "byte") + " past the end of ";
  } else if (bytes > memory.size - offset) {
    place = ", starting " + counted(memory.size - offset, "byte") + " before the end of ";
  }
  return describe(action, bytes) + place + describe(memory);
}

/// The instruction as it was written, on one line.
inline std::string statement_of(const ptx::Module& module, const ptx::Instruction& instruction) {
  constexpr std::size_t longest = 120;
  std::string statement;
  for (const char letter : std::string_view(module.text).substr(instruction.offset)) {
    if (letter == ';') break;
    if (statement.size() == longest) return statement + "...";
    const bool blank = static_cast<unsigned char>(letter) <= ' ';
    if (!blank || (!statement.empty() && statement.back() != ' ')) statement += blank ? ' ' : letter;
  }
  return statement;
}

/// One thread at one instruction.
struct Culprit {
  std::uint64_t block;
  unsigned thread;
  const ptx::Instruction* instruction;
  Action action = Action::execute;
  std::uint64_t bytes = 0;
};

inline Finding::Party party_of(const Launch& launch, const Culprit& culprit) {
  const auto position = [](const ops::Triple& extents, std::uint64_t index) {
    const ops::Triple found = ops::position_in(extents, index);
    return Dim3(found[0], found[1], found[2]);
  };
  const ptx::Module& module = launch.plan().image->module();
  const ptx::SourceLine& source = culprit.instruction->caller;  // Not a line of an inlined header.
  const auto file = source.line != 0 ? module.files.find(source.file) : module.files.end();
  return {.action = culprit.action,
          .bytes = culprit.bytes,
          .work = launch.plan().kernel().function.name,
          .thread = position(launch.grid().threads, culprit.thread),
          .block = position(launch.grid().blocks, culprit.block),
          .source_file = file != module.files.end() ? file->second : "",
          .source_line = file != module.files.end() ? source.line : 0,
          .ptx_line = culprit.instruction->line,
          .instruction = statement_of(module, *culprit.instruction)};
}

/// What is wrong, without who did it.
struct Fault {
  FaultKind kind;
  std::string what;
  std::optional<Finding::Memory> memory{};
};

class Report {
 public:
  Report(const Launch& launch, Fault fault)
      : launch_(launch),
        finding_{.kind = fault.kind, .memory = std::move(fault.memory)},
        text_(std::move(fault.what)) {}

  /// Adds the lines "`lead`in add, thread (32,0,0) of block (0,0,0)" and "at kernels.cu:16 (kernels.ptx:71: ...)".
  Report& by(const Culprit& culprit, std::string_view lead = "") {
    const Finding::Party party = party_of(launch_, culprit);
    return add(party, concat(lead, "in ", party.work, ", thread ", describe(*party.thread), " of block ",
                             describe(*party.block), "\n  "));
  }

  /// Adds `lead`, and then the party's place in the code.
  Report& add(const Finding::Party& party, const std::string& lead) {
    const std::string in_ptx = launch_.plan().image->place(party.ptx_line) + ": " + party.instruction;
    const std::string in_source = concat(party.source_file, ':', party.source_line);
    text_ += "\n  " + lead + "at " + (party.source_line != 0 ? in_source + " (" + in_ptx + ')' : in_ptx);
    finding_.parties.push_back(party);
    return *this;
  }

  [[nodiscard]] Error error() const { return Error::fault(finding_, text_); }

 private:
  const Launch& launch_;
  Finding finding_;
  std::string text_;
};

}  // namespace gpux::detail::host
