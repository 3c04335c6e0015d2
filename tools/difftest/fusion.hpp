// Random products and sums without a rounding mode, which the assembler may fuse.
#pragma once

#include "kernel_writer.hpp"
#include "random.hpp"

namespace difftest {

/// Loads operands of its own, so that no optimiser knows their values or sees the same product twice.
void write_products_and_sums(KernelWriter& writer, Random& random);

}  // namespace difftest
