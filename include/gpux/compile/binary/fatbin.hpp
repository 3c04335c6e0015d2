// The images in a fatbin, and the choice among them. NVIDIA does not document the format: the numbers here were read
// off what fatbinary 13.0 writes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <gpux/compile/binary/bytes.hpp>
#include <gpux/compile/binary/decompress.hpp>
#include <gpux/compile/binary/kind.hpp>
#include <gpux/core/expected.hpp>

namespace gpux::detail::binary {

/// A view of a fatbin's bytes.
struct Image {
  enum class Kind { ptx, cubin, other };

  Kind kind = Kind::other;
  unsigned architecture = 0;  ///< 90 for `sm_90` and `sm_90a`.
  std::string_view suffix{};  ///< "a", "f" or nothing.
  Compression compression = Compression::none;
  std::string_view stored{};
  std::uint64_t size = 0;  ///< Once decompressed.
};

struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version, size;
  std::uint64_t images_size;
};

struct ImageHeader {
  std::uint16_t kind, version;
  std::uint32_t size;
  std::uint64_t padded_size;
  std::uint32_t compressed_size, options_offset, code_version, architecture, name_offset, name_size;
  std::uint64_t flags, reserved, decompressed_size;

  [[nodiscard]] Image::Kind image_kind() const {
    if (kind == 1) return Image::Kind::ptx;
    return kind == 2 ? Image::Kind::cubin : Image::Kind::other;
  }

  [[nodiscard]] Compression compression() const {
    if ((flags & 0x2000U) != 0) return Compression::lz4;
    if ((flags & 0x8000U) != 0) return Compression::zstd;
    return (flags & 0x5000U) != 0 ? Compression::unknown : Compression::none;
  }

  [[nodiscard]] std::string_view suffix() const {
    if ((flags & 0x100000U) != 0) return "a";
    return (flags & 0x200000U) != 0 ? "f" : "";
  }
};

/// The fatbin that `bytes` starts with, without what follows it.
inline Expected<std::string_view> first_fatbin(std::string_view bytes) {
  const std::optional<FatbinHeader> header = read_at<FatbinHeader>(bytes, 0);
  if (!header || kind_of(bytes) != Kind::fatbin || header->size < sizeof *header) {
    return damaged("fatbin", "it has no header");
  }
  if (!slice(bytes, header->size, header->images_size)) {
    return damaged("fatbin", "it has ", bytes.size(), " bytes, but claims ", header->images_size, " after its header");
  }
  return bytes.substr(0, header->size + header->images_size);
}

/// Also checks that the file is whole, which a driver cannot: it is given an address and no size.
inline Expected<std::vector<Image>> read_fatbin(std::string_view bytes) {
  GPUX_TRY(std::string_view rest, first_fatbin(bytes));
  rest.remove_prefix(read_at<FatbinHeader>(rest, 0)->size);
  std::vector<Image> images;
  while (!rest.empty()) {
    const ImageHeader header = read_at<ImageHeader>(rest, 0).value_or(ImageHeader{});
    const std::optional<std::string_view> padded = slice(rest, header.size, header.padded_size);
    if (header.size < sizeof header || !padded || header.compressed_size > padded->size()) {
      return damaged("fatbin", "image ", images.size() + 1, " does not fit in it");
    }
    const bool is_plain = header.compression() == Compression::none;
    images.push_back({.kind = header.image_kind(),
                      .architecture = header.architecture,
                      .suffix = header.suffix(),
                      .compression = header.compression(),
                      .stored = is_plain ? *padded : padded->substr(0, header.compressed_size),
                      .size = is_plain ? padded->size() : header.decompressed_size});
    rest.remove_prefix(header.size + padded->size());
  }
  return images;
}

inline Expected<std::string> extract(const Image& image) {
  GPUX_TRY(std::string bytes, decompress(image.stored, image.compression, image.size));
  if (image.kind == Image::Kind::ptx) bytes.resize(bytes.find_last_not_of('\0') + 1);
  return bytes;
}

/// Such as "machine code for sm_90a, PTX for compute_80".
inline std::string describe(const std::vector<Image>& images) {
  constexpr std::size_t most_listed = 32;
  std::string text = images.empty() ? "nothing" : "";
  for (std::size_t i = 0; i < images.size(); ++i) {
    if (i == most_listed) return concat(text, " and ", images.size() - i, " more");
    const Image& image = images[i];
    const char* what = image.kind == Image::Kind::ptx ? "PTX for compute_" : "code for link-time optimisation for sm_";
    if (image.kind == Image::Kind::cubin) what = "machine code for sm_";
    text += concat(i == 0 ? "" : ", ", what, image.architecture, image.suffix);
  }
  return text;
}

/// The newest that is not for a later architecture; failing that the oldest, which the host backend may still run.
inline Expected<std::string> best_ptx(std::string_view fatbin, unsigned architecture) {
  GPUX_TRY(const std::vector<Image> images, read_fatbin(fatbin));
  const auto distance = [&](const Image& image) {
    const bool is_later = image.architecture > architecture;
    const bool is_for_another = !image.suffix.empty() && image.architecture != architecture;
    return std::tuple(is_later, is_for_another,
                      is_later ? image.architecture - architecture : architecture - image.architecture);
  };
  const Image* best = nullptr;
  for (const Image& image : images) {
    if (image.kind == Image::Kind::ptx && (best == nullptr || distance(image) < distance(*best))) best = &image;
  }
  if (best != nullptr) return extract(*best);
  return failure(Errc::unsupported, "the fatbin holds no PTX, only ", describe(images),
                 "; build it with -gencode arch=compute_", architecture, ",code=compute_", architecture, " as well");
}

/// Machine code runs on the later architectures of its major version, unless its suffix is "a".
inline Expected<std::string> best_cubin(std::string_view fatbin, unsigned architecture) {
  GPUX_TRY(const std::vector<Image> images, read_fatbin(fatbin));
  const auto merit = [](const Image& image) {
    return std::tuple(image.architecture, image.suffix == "a", image.suffix == "f");
  };
  const Image* best = nullptr;
  for (const Image& image : images) {
    const bool runs = image.suffix == "a"
                          ? image.architecture == architecture
                          : image.architecture / 10 == architecture / 10 && image.architecture <= architecture;
    if (image.kind == Image::Kind::cubin && runs && (best == nullptr || merit(image) > merit(*best))) best = &image;
  }
  if (best != nullptr) return extract(*best);
  return failure(Errc::not_found, "the fatbin holds no machine code for sm_", architecture, ", only ",
                 describe(images));
}

}  // namespace gpux::detail::binary
