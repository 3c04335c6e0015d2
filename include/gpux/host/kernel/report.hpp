// The words of a kernel fault: what happened, in which thread, and at which line.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include <gpux/core/error.hpp>
#include <gpux/host/kernel/launch.hpp>

namespace gpux::detail::host {

inline std::string hexadecimal(std::uint64_t value) {
  std::array<char, 16> digits{};
  return "0x" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr);
}

/// "1 byte", "4 bytes"
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

inline std::string describe(const ops::Triple& position) {
  return '(' + std::to_string(position[0]) + ',' + std::to_string(position[1]) + ',' + std::to_string(position[2]) +
         ')';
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

/// "kernels.cu:16 (kernels.ptx:71: st.global.u32 [%rd4], %r7)"
inline std::string describe(const ModuleImage& image, const ptx::Instruction& instruction) {
  const ptx::Module& module = image.module();
  std::string in_ptx = image.place(instruction.line) + ": " + statement_of(module, instruction);
  const auto file = module.files.find(instruction.source.file);
  if (instruction.source.line == 0 || file == module.files.end()) return in_ptx;
  return file->second + ':' + std::to_string(instruction.source.line) + " (" + in_ptx + ')';
}

/// " (argument 2)" if one of the kernel's arguments points into `region`.
inline std::string argument_note(const Launch& launch, const Region& region) {
  const Routine& kernel = launch.plan().kernel();
  unsigned number = 0;
  for (const ptx::Parameter& parameter : kernel.function.parameters) {
    ++number;
    const std::uint64_t begin = kernel.addresses[parameter.index] - ops::kernel_parameters;
    const std::uint64_t size = kernel.function.variables[parameter.index].size;
    for (std::uint64_t at = begin; at + 8 <= begin + size; at += 8) {
      std::uint64_t address = 0;
      std::memcpy(&address, &launch.parameters()[at], 8);
      if (address - region.begin > region.size) continue;
      return (size == 8 ? " (argument " : " (in argument ") + std::to_string(number) + ')';
    }
  }
  return {};
}

/// How an access at `address` misses the `size` bytes at `begin`: "4 bytes before the start of ".
inline std::string describe_miss(std::uint64_t address, std::uint64_t begin, std::uint64_t size) {
  if (address < begin) return counted(begin - address, "byte") + " before the start of ";
  if (address - begin >= size) return counted(address - begin - size, "byte") + " past the end of ";
  return "starting " + counted(begin + size - address, "byte") + " before the end of ";
}

/// "a 128-byte buffer (argument 1)"
inline std::string describe(const Launch& launch, const Region& region) {
  return "a " + std::to_string(region.size) + "-byte " + region.name + argument_note(launch, region);
}

/// One thread at one instruction.
struct Culprit {
  std::uint64_t block;
  unsigned thread;
  const ptx::Instruction& instruction;
};

inline std::string describe(const Launch& launch, const Culprit& culprit) {
  return "\n  in " + launch.plan().kernel().function.name + ", thread " +
         describe(ops::position_in(launch.grid().threads, culprit.thread)) + " of block " +
         describe(ops::position_in(launch.grid().blocks, culprit.block)) + "\n  at " +
         describe(*launch.plan().image, culprit.instruction);
}

}  // namespace gpux::detail::host
