#include "npy.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "number.hpp"
#include "python_literal.hpp"
#include "refuse.hpp"

namespace gpux::command {
namespace {

using Kind = PythonLiteral::Kind;
using Shape = std::vector<std::size_t>;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t length_offset = magic.size() + 2;

Error damaged(const auto&... why) { return refuse("the .npy header is damaged: ", why...); }

struct Header {
  std::string_view dictionary;
  std::size_t size = 0;  ///< From the start of the file.
};

Expected<Header> find_header(std::string_view file) {
  if (file.starts_with("PK\x03\x04")) return refuse("this is a .npz archive; save the one array with numpy.save");
  if (!file.starts_with(magic)) {
    return refuse("this is not a NumPy array; save it with numpy.save, or give raw bytes a name without .npy");
  }
  if (file.size() < length_offset + 4) return damaged("the file ends inside it");

  const auto byte = [&](std::size_t at) -> std::size_t { return static_cast<unsigned char>(file[at]); };
  const std::size_t version = byte(magic.size());
  if (version < 1 || version > 3) {
    return refuse(".npy version ", version, " is unknown; versions 1 to 3 are read");
  }
  const std::size_t start = length_offset + (version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t at = start; at-- > length_offset;) length = length << 8 | byte(at);
  if (length > file.size() - start) return damaged("the file ends inside it");
  return Header{file.substr(start, length), start + length};
}

Expected<Shape> read_shape(const PythonLiteral& tuple) {
  if (tuple.kind != Kind::sequence) return damaged("a shape is not a tuple");
  Shape shape;
  for (const PythonLiteral& item : tuple.items) {
    std::string_view digits = item.text;
    if (digits.ends_with('L')) digits.remove_suffix(1);  // Python 2 wrote these.
    const Expected<std::uint64_t> extent = parse_count(digits, 0, SIZE_MAX);
    if (!extent) return damaged("the extent ", extent.error().message());
    shape.push_back(*extent);
  }
  return shape;
}

Expected<std::size_t> size_of_array(const Shape& shape, std::size_t element_size) {
  std::size_t size = element_size;
  for (const std::size_t extent : shape) {
    if (__builtin_mul_overflow(size, extent, &size)) return damaged("its shape is too large");
  }
  return size;
}

struct Element {
  std::size_t size = 0;
  std::size_t swapped_size = 0;
};

/// Such as `<f4`, `>c16` or `<M8[ns]`.
Expected<Element> read_plain_type(std::string_view name) {
  std::string_view rest = name.substr(0, name.find('['));
  if (rest.find_first_of("<>|=") == 0) rest.remove_prefix(1);
  if (rest.starts_with('O'))
    return refuse("the array holds Python objects; convert it with astype(numpy.float32), say");
  if (rest.find_first_of("biufcmMSUV") != 0) return damaged("the type '", name, "' is unknown");
  const Expected<std::uint64_t> count = parse_count(rest.substr(1), 0, UINT32_MAX);
  if (!count) return damaged("the type '", name, "' has no size");

  Element element{*count, *count};
  if (rest.front() == 'U') element = {*count * 4, 4};
  if (rest.front() == 'c') element.swapped_size /= 2;
  if (!name.starts_with('>') || rest.find_first_of("SV") == 0 || element.swapped_size == 1) element.swapped_size = 0;
  if (element.swapped_size != 0 && element.size % element.swapped_size != 0) return damaged("a type's size is odd");
  return element;
}

/// A plain type, or a struct: a list of `(name, type)` and `(name, type, shape)`, padding included.
Expected<Element> read_type(const PythonLiteral& type) {
  if (type.kind == Kind::string) return read_plain_type(type.text);
  if (type.kind != Kind::sequence) return damaged("a type is neither a string nor a list");
  Element whole;
  for (const PythonLiteral& field : type.items) {
    if (field.items.size() < 2) return damaged("a field has no type");
    GPUX_TRY(const Element element, read_type(field.items[1]));
    if (element.swapped_size != 0) {
      return refuse("the array's structs have big-endian fields; convert it with a.astype(a.dtype.newbyteorder('<'))");
    }
    GPUX_TRY(const Shape shape, field.items.size() > 2 ? read_shape(field.items[2]) : Shape{});
    GPUX_TRY(const std::size_t size, size_of_array(shape, element.size));
    if (__builtin_add_overflow(whole.size, size, &whole.size)) return damaged("its structs are too large");
  }
  return whole;
}

/// Reverses the axes of an array in C order. That is the same array in Fortran order.
std::string transpose(std::string_view elements, const Shape& shape, std::size_t element_size) {
  std::string result;
  result.reserve(elements.size());
  Shape strides(shape.size(), element_size);
  for (std::size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];

  Shape index(shape.size());
  for (std::size_t offset = 0; result.size() < elements.size();) {
    result += elements.substr(offset, element_size);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      offset += strides[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return result;
}

}  // namespace

NpyFormat::NpyFormat(const ElementType& type, std::size_t count) : shape_{count}, element_size_(type.size()) {
  // The dictionary always fits, and the data starts at a multiple of 64 bytes.
  constexpr std::size_t size = 128;
  header_.append(magic).append({1, 0, size - length_offset - 2, 0});
  header_.append("{'descr': '").append(type.numpy).append("', 'fortran_order': False, 'shape': (");
  header_.append(std::to_string(count)).append(",), }").resize(size, ' ');
  header_.back() = '\n';
}

Expected<NpyFormat> NpyFormat::of(std::string_view file) {
  GPUX_TRY(const Header header, find_header(file));
  const std::optional<PythonLiteral> dictionary = parse_python_literal(header.dictionary);
  if (!dictionary) return damaged("it is not a Python dictionary");
  const PythonLiteral* type = dictionary->find("descr");
  const PythonLiteral* order = dictionary->find("fortran_order");
  const PythonLiteral* shape = dictionary->find("shape");
  if (!type || !order || !shape) return damaged("it lacks one of 'descr', 'fortran_order' and 'shape'");
  if (order->text != "True" && order->text != "False") return damaged("'fortran_order' is neither True nor False");

  NpyFormat format;
  GPUX_TRY(const Element element, read_type(*type));
  GPUX_TRY(format.shape_, read_shape(*shape));
  GPUX_TRY(const std::size_t size, size_of_array(format.shape_, element.size));
  if (const std::size_t found = file.size() - header.size; found != size) {
    return refuse("the .npy header describes ", size, " bytes of data, but ", found, " follow it; ",
                  found < size ? "the file is cut short" : "save one array to a file");
  }
  format.header_ = file.substr(0, header.size);
  format.element_size_ = element.size;
  format.swapped_size_ = element.swapped_size;
  format.fortran_order_ = order->text == "True";
  return format;
}

std::string NpyFormat::decode(std::string file) const {
  file.erase(0, header_.size());
  swap_bytes(file);
  if (fortran_order_) return transpose(file, Shape(shape_.rbegin(), shape_.rend()), element_size_);
  return file;
}

std::string NpyFormat::encode(std::string elements) const {
  if (fortran_order_) elements = transpose(elements, shape_, element_size_);
  swap_bytes(elements);
  elements.insert(0, header_);
  return elements;
}

void NpyFormat::swap_bytes(std::string& elements) const {
  if (swapped_size_ == 0) return;
  for (std::size_t at = 0; at < elements.size(); at += swapped_size_) {
    std::ranges::reverse(std::span(elements).subspan(at, swapped_size_));
  }
}

}  // namespace gpux::command
