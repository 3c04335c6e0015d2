// What a cubin declares, so that its launches are checked like those of PTX. NVIDIA does not document the format: the
// numbers here were read off what ptxas 12.4 and 13.0 write.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/binary/bytes.hpp>
#include <gpux/compile/binary/elf.hpp>
#include <gpux/compile/binary/kind.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/ptx/signatures.hpp>

namespace gpux::detail::binary {

struct Cubin {
  unsigned architecture = 0;     ///< 90 for `sm_90` and `sm_90a`.
  bool is_relocatable = false;   ///< It must be linked before it is loaded.
  ptx::Signatures signatures{};  ///< A cubin keeps sizes and no types, so all are `.b32`, `.b8[24]` and the like.
};

/// Gives a parameter or a variable the type that says only how large it is.
template <class Signature>
void type_by_size(Signature& signature) {
  switch (signature.size) {
    case 2: signature.type = ptx::Type::b16; break;
    case 4: signature.type = ptx::Type::b32; break;
    case 8: signature.type = ptx::Type::b64; break;
    default: signature.type = ptx::Type::b8;
  }
  signature.is_array = signature.type == ptx::Type::b8 && signature.size != 1;
}

/// Reads the section `.nv.info.NAME`, a list of a kernel's attributes.
class KernelAttributes {
 public:
  explicit KernelAttributes(std::string_view name) : kernel_{.name = std::string(name)} {}

  Expected<ptx::KernelSignature> read(std::string_view section) && {
    constexpr std::uint8_t sized_form = 4;
    while (!section.empty()) {
      const std::optional<Head> head = read_at<Head>(section, 0);
      const auto value =
          head ? slice(section, sizeof(Head), head->form == sized_form ? head->number : 0) : std::nullopt;
      if (!value || !note(*head, *value)) return damaged("cubin", "an attribute of ", kernel_.name, " is cut short");
      section.remove_prefix(sizeof(Head) + value->size());
    }
    if (!lay_out_parameters()) return ptx::KernelSignature{.name = kernel_.name, .is_understood = false};
    return std::move(kernel_);
  }

 private:
  struct Head {
    std::uint8_t form;
    std::uint8_t attribute;
    std::uint16_t number;  ///< The value, or the size of the one that follows.
  };

  struct Parameter {
    std::uint32_t index;
    std::uint16_t position;
    std::uint16_t offset;
    std::uint32_t size;  ///< Among other fields.
  };

  enum Attribute : std::uint8_t {
    largest_block = 0x05,
    required_block = 0x10,
    parameter = 0x17,
    parameter_bytes = 0x19,
    cluster_shape = 0x3D,
    explicit_cluster = 0x3E,
    parameter_of_many_bytes = 0x45,  ///< In a kernel with over 4 KiB of them.
  };

  bool note(const Head& head, std::string_view value) {
    using Shape = std::array<std::uint32_t, 3>;
    switch (head.attribute) {
      case largest_block: return (kernel_.largest_block = read_at<Shape>(value, 0)).has_value();
      case required_block: return (kernel_.required_block = read_at<Shape>(value, 0)).has_value();
      case parameter:
      case parameter_of_many_bytes: {
        std::optional<Parameter> found = read_at<Parameter>(value, 0);
        if (!found) return false;
        found->size = head.attribute == parameter ? found->size >> 18U : found->size & 0xFFFFU;
        parameters_[found->position] = *found;
        return true;
      }
      case parameter_bytes: kernel_.parameter_bytes = head.number; return true;
      case cluster_shape:
      case explicit_cluster: kernel_.needs_cluster = true; return true;
      default: return true;
    }
  }

  /// False unless they are all there, in order, and end where the kernel says.
  bool lay_out_parameters() {
    constexpr std::uint32_t widest_type = 16;
    std::uint64_t end = 0;
    for (const auto& [position, found] : parameters_) {
      if (position != kernel_.parameters.size() || found.offset < end || found.size == 0) return false;
      // The alignment is not kept. This is the largest that the offset and the size allow.
      const std::uint32_t multiples = found.offset | found.size | widest_type;
      ptx::ParameterSignature& added =
          kernel_.parameters.emplace_back(ptx::ParameterSignature{.name = concat("param_", position),
                                                                  .size = found.size,
                                                                  .alignment = multiples & -multiples,
                                                                  .offset = found.offset});
      type_by_size(added);
      end = added.offset + added.size;
    }
    return end == kernel_.parameter_bytes;
  }

  ptx::KernelSignature kernel_;
  std::map<std::uint16_t, Parameter> parameters_;
};

inline std::optional<ptx::VariableSignature> variable_of(const Elf::Symbol& symbol) {
  constexpr std::uint8_t object = 1;
  constexpr std::uint8_t relocatable_object = 13;
  if (symbol.section == nullptr || (symbol.type != object && symbol.type != relocatable_object)) return std::nullopt;
  // The other banks of constants hold parameters and the assembler's own tables.
  const bool is_constant = symbol.section->name == ".nv.constant3";
  if (!is_constant && !symbol.section->name.starts_with(".nv.global")) return std::nullopt;
  ptx::VariableSignature variable{.name = std::string(symbol.name),
                                  .space = is_constant ? ptx::Space::constant : ptx::Space::global,
                                  .size = symbol.size};
  type_by_size(variable);
  return variable;
}

/// Also checks that the file is whole, which a driver cannot: it is given an address and no size.
inline Expected<Cubin> read_cubin(std::string_view bytes) {
  GPUX_TRY(const Elf elf, Elf::read(bytes, "cubin"));
  if (kind_of(bytes) != Kind::cubin) return failure(Errc::compile_failed, "the file is ELF, but no cubin");
  GPUX_TRY(const std::vector<Elf::Symbol> symbols, elf.symbols());

  constexpr std::string_view info_prefix = ".nv.info.";
  std::multimap<std::string_view, std::string_view> attributes;  // Linked sources may share a private name.
  std::size_t attribute_bytes = 0;
  for (const Elf::Section& section : elf.sections()) {
    if (!section.name.starts_with(info_prefix)) continue;
    attributes.emplace(section.name.substr(info_prefix.size()), section.contents);
    attribute_bytes += section.contents.size();
  }
  if (attribute_bytes > bytes.size()) return damaged("cubin", "its sections overlap");

  const Elf::Header& header = elf.header();
  Cubin cubin{.architecture = (header.abi_version >= 8 ? header.flags >> 8U : header.flags) & 0xFFU,
              .is_relocatable = elf.is_relocatable()};
  for (const Elf::Symbol& symbol : symbols) {
    constexpr std::uint8_t function = 2;
    constexpr std::uint8_t is_kernel = 0x10;
    if (symbol.type == function && (symbol.other & is_kernel) != 0 && symbol.section != nullptr) {
      const auto section = attributes.extract(symbol.name);
      if (!section) return damaged("cubin", "the kernel ", symbol.name, " has no attributes");
      GPUX_TRY(ptx::KernelSignature kernel, KernelAttributes(symbol.name).read(section.mapped()));
      cubin.signatures.kernels.push_back(std::move(kernel));
    } else if (std::optional<ptx::VariableSignature> variable = variable_of(symbol)) {
      cubin.signatures.variables.push_back(std::move(*variable));
    }
  }
  return cubin;
}

}  // namespace gpux::detail::binary
