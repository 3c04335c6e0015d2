// The words of PTX instructions, so that code can name them in the manual's spelling: `"add"_op`, `".ftz"_mod`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace gpux::detail::ptx {

// clang-format off
/// The first word of every instruction. The rest, as in `cp.async.wait_all`, are modifiers.
inline constexpr auto opcode_names = std::to_array<const char*>({
    "abs", "activemask", "add", "addc", "alloca", "and", "applypriority", "atom", "bar", "barrier", "bfe", "bfi",
    "bfind", "bmsk", "bra", "brev", "brkpt", "brx", "call", "clusterlaunchcontrol", "clz", "cnot", "copysign", "cos",
    "cp", "createpolicy", "cvt", "cvta", "discard", "div", "dp2a", "dp4a", "elect", "ex2", "exit", "fence", "fma",
    "fns", "getctarank", "griddepcontrol", "isspacep", "istypep", "ld", "ldmatrix", "ldu", "lg2", "lop3", "mad",
    "mad24", "madc", "mapa", "match", "max", "mbarrier", "membar", "min", "mma", "mov", "movmatrix", "mul", "mul24",
    "multimem", "nanosleep", "neg", "not", "or", "pmevent", "popc", "prefetch", "prefetchu", "prmt", "rcp", "red",
    "redux", "rem", "ret", "rsqrt", "sad", "selp", "set", "setmaxnreg", "setp", "shf", "shfl", "shl", "shr", "sin",
    "slct", "sqrt", "st", "stackrestore", "stacksave", "stmatrix", "sub", "subc", "suld", "suq", "sured", "sust",
    "szext", "tanh", "tcgen05", "tensormap", "testp", "tex", "tld4", "trap", "txq", "vabsdiff", "vabsdiff2",
    "vabsdiff4", "vadd", "vadd2", "vadd4", "vavrg2", "vavrg4", "vmad", "vmax", "vmax2", "vmax4", "vmin", "vmin2",
    "vmin4", "vote", "vset", "vset2", "vset4", "vshl", "vshr", "vsub", "vsub2", "vsub4", "wgmma", "wmma", "xor",
});

/// Every modifier but types, state spaces, vector widths, matrix shapes and matrix layouts.
inline constexpr auto modifier_names = std::to_array<const char*>({
    ".rn", ".rz", ".rm", ".rp", ".rna", ".rni", ".rzi", ".rmi", ".rpi", ".ftz", ".noftz", ".sat", ".satfinite", ".relu",
    ".approx", ".full", ".NaN", ".xorsign", ".abs", ".oob", ".cc", ".lo", ".hi", ".wide", ".eq", ".ne", ".lt", ".le",
    ".gt", ".ge", ".ls", ".hs", ".equ", ".neu", ".ltu", ".leu", ".gtu", ".geu", ".num", ".nan", ".and", ".or", ".xor",
    ".add", ".min", ".max", ".inc", ".dec", ".cas", ".exch", ".popc", ".finite", ".infinite", ".number", ".notanumber",
    ".normal", ".subnormal", ".shiftamt", ".l", ".r", ".clamp", ".wrap", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr",
    ".rc16", ".pack", ".po", ".shr7", ".shr15", ".uni", ".idx", ".to", ".sync", ".aligned", ".arrive", ".red", ".warp",
    ".up", ".down", ".bfly", ".all", ".any", ".ballot", ".weak", ".volatile", ".relaxed", ".acquire", ".release",
    ".acq_rel", ".sc", ".mmio", ".cta", ".cluster", ".gpu", ".sys", ".gl", ".proxy", ".alias", ".async", ".nc", ".ca",
    ".cg", ".cs", ".lu", ".cv", ".wb", ".wt", ".L1", ".L2", ".L1::evict_normal", ".L1::evict_unchanged",
    ".L1::evict_first", ".L1::evict_last", ".L1::no_allocate", ".L2::evict_normal", ".L2::evict_unchanged",
    ".L2::evict_first", ".L2::evict_last", ".L2::cache_hint", ".L2::64B", ".L2::128B", ".L2::256B", ".fractional",
    ".range", ".cvt", ".commit_group", ".wait_group", ".wait_all", ".mbarrier", ".noinc", ".init", ".inval",
    ".arrive_drop", ".noComplete", ".test_wait", ".try_wait", ".parity", ".pending_count", ".expect_tx", ".complete_tx",
    ".load", ".store", ".mma", ".mma_async", ".fence", ".a", ".b", ".c", ".d", ".x1", ".x2", ".x4", ".trans", ".sp",
    ".sp::ordered_metadata", ".wait", ".launch_dependents", ".mask", ".1d", ".2d", ".3d", ".a1d", ".a2d", ".cube",
    ".acube", ".base", ".level", ".grad", ".g", ".p", ".trap", ".zero", ".width", ".height", ".depth",
});

/// `%envreg` and `%pm` stand for their numbered families.
inline constexpr auto special_names = std::to_array<const char*>({
    "%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z", "%ctaid.x", "%ctaid.y", "%ctaid.z", "%nctaid.x",
    "%nctaid.y", "%nctaid.z", "%clusterid.x", "%clusterid.y", "%clusterid.z", "%nclusterid.x", "%nclusterid.y",
    "%nclusterid.z", "%cluster_ctaid.x", "%cluster_ctaid.y", "%cluster_ctaid.z", "%cluster_nctaid.x",
    "%cluster_nctaid.y", "%cluster_nctaid.z", "%laneid", "%warpid", "%nwarpid", "%smid", "%nsmid", "%gridid",
    "%is_explicit_cluster", "%cluster_ctarank", "%cluster_nctarank", "%lanemask_eq", "%lanemask_le", "%lanemask_lt",
    "%lanemask_ge", "%lanemask_gt", "%clock", "%clock_hi", "%clock64", "%globaltimer", "%globaltimer_lo",
    "%globaltimer_hi", "%total_smem_size", "%aggr_smem_size", "%dynamic_smem_size", "%reserved_smem_offset_begin",
    "%reserved_smem_offset_end", "%reserved_smem_offset_cap", "%reserved_smem_offset_0", "%reserved_smem_offset_1",
    "%current_graph_exec", "%envreg", "%pm",
});
// clang-format on

/// Each is a position in its list of names.
enum class Opcode : std::uint8_t {};
enum class Modifier : std::uint8_t {};
enum class Special : std::uint8_t {};

constexpr std::string_view name_of(Opcode opcode) { return opcode_names[static_cast<std::size_t>(opcode)]; }
constexpr std::string_view name_of(Modifier modifier) { return modifier_names[static_cast<std::size_t>(modifier)]; }
constexpr std::string_view name_of(Special special) { return special_names[static_cast<std::size_t>(special)]; }

/// A word that is not listed runs off the end of `names`, which does not compile.
template <class Word>
consteval Word word_named(const char* const* names, const char* name) {
  for (std::uint8_t position = 0;; ++position) {
    const char* listed = names[position];
    for (std::size_t i = 0; listed[i] == name[i]; ++i) {
      if (name[i] == '\0') return Word{position};
    }
  }
}

inline namespace literals {
consteval Opcode operator""_op(const char* name, std::size_t) { return word_named<Opcode>(opcode_names.data(), name); }
consteval Modifier operator""_mod(const char* name, std::size_t) {
  return word_named<Modifier>(modifier_names.data(), name);
}
consteval Special operator""_special(const char* name, std::size_t) {
  return word_named<Special>(special_names.data(), name);
}
}  // namespace literals

}  // namespace gpux::detail::ptx
