// The device code of one source, ready to be linked or loaded, and how it is got out of a binary.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpux/compile/binary/cubin.hpp>
#include <gpux/compile/binary/fatbin.hpp>
#include <gpux/compile/binary/host_object.hpp>
#include <gpux/compile/settings.hpp>
#include <gpux/compile/unit.hpp>

namespace gpux::detail::compile {

/// It has PTX, a cubin, or both.
struct Piece {
  std::string name;
  std::string ptx{};
  std::string cubin{};
  bool is_relocatable = false;  ///< Of the cubin.
};

inline Expected<Piece> piece_of_cubin(std::string name, std::string bytes, const Settings& settings) {
  GPUX_TRY(const binary::Cubin cubin, binary::read_cubin(bytes));
  const Destination& destination = settings.destination;
  if (destination.kind == Destination::Kind::host) {
    return failure(Errc::unsupported, "it is a cubin, which holds only machine code for sm_", cubin.architecture,
                   "; the host backend runs PTX, so load the source, or what nvcc -ptx or -fatbin makes of it");
  }
  const Version code{static_cast<int>(cubin.architecture / 10), static_cast<int>(cubin.architecture % 10)};
  const Version device = destination.compute_capability;
  if (destination.kind == Destination::Kind::gpu && (code.major != device.major || code > device)) {
    return failure(Errc::unsupported, "it is a cubin for sm_", cubin.architecture,
                   ", which a GPU of compute capability ", to_string(device), " cannot run; build it with -arch=sm_",
                   device.major, device.minor);
  }
  return Piece{.name = std::move(name), .cubin = std::move(bytes), .is_relocatable = cubin.is_relocatable};
}

/// Takes the machine code for the architecture, if there is any and it is wanted, and the nearest PTX.
inline Expected<Piece> piece_of_fatbin(std::string name, std::string_view fatbin, const Settings& settings) {
  const Architecture& architecture = settings.architecture;
  Expected<std::string> text = binary::best_ptx(fatbin, architecture.number);
  Piece piece{.name = std::move(name), .ptx = text ? ptx::decode(*text) : ""};
  if (!architecture.is_real) {
    GPUX_TRY(text);
    return piece;
  }
  Expected<std::string> cubin = binary::best_cubin(fatbin, architecture.number);
  if (!cubin) return text ? Expected<Piece>(std::move(piece)) : cubin.error();
  GPUX_TRY(Piece both, piece_of_cubin(piece.name, std::move(*cubin), settings));
  both.ptx = std::move(piece.ptx);
  return both;
}

/// An object or a library gives a piece for each .cu file that went into it. Errors do not name the unit.
inline Expected<std::vector<Piece>> pieces_of_binary(const Unit& unit, const Settings& settings) {
  if (unit.format == Format::cubin) {
    GPUX_TRY(Piece piece, piece_of_cubin(unit.name, unit.bytes, settings));
    return std::vector{std::move(piece)};
  }
  std::vector<std::string_view> fatbins{unit.bytes};
  if (unit.format != Format::fatbin) {
    GPUX_TRY(fatbins, binary::fatbins_in(unit.bytes));
  }
  if (fatbins.empty()) return failure(Errc::compile_failed, "it is ", in_words(unit.format), " without device code");
  std::vector<Piece> pieces;
  for (const std::string_view fatbin : fatbins) {
    const std::string name = fatbins.size() == 1 ? unit.name : concat(unit.name, '(', pieces.size() + 1, ')');
    GPUX_TRY(Piece piece, piece_of_fatbin(name, fatbin, settings));
    pieces.push_back(std::move(piece));
  }
  return pieces;
}

}  // namespace gpux::detail::compile
