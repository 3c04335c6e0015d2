// The forms of PTX's scalar and SIMD video instructions, in the notation of form.hpp.
#pragma once

namespace gpux::detail::ptx::isa {

inline constexpr const char* video = R"(
.int  = .u32 .s32;
.op2  = .add .min .max;
.mode = .clamp .wrap;
.cmp  = .eq .ne .lt .le .gt .ge;

vadd.int.int.int{.sat}{.op2}              d, a:2{.part}, b:3{.part}, c if .op2;
vadd.int.int.int{.sat}                    d{.part}, a:2{.part}, b:3{.part}, c;
vsub.int.int.int{.sat}{.op2}              d, a:2{.part}, b:3{.part}, c if .op2;
vsub.int.int.int{.sat}                    d{.part}, a:2{.part}, b:3{.part}, c;
vabsdiff.int.int.int{.sat}{.op2}          d, a:2{.part}, b:3{.part}, c if .op2;
vabsdiff.int.int.int{.sat}                d{.part}, a:2{.part}, b:3{.part}, c;
vmin.int.int.int{.sat}{.op2}              d, a:2{.part}, b:3{.part}, c if .op2;
vmin.int.int.int{.sat}                    d{.part}, a:2{.part}, b:3{.part}, c;
vmax.int.int.int{.sat}{.op2}              d, a:2{.part}, b:3{.part}, c if .op2;
vmax.int.int.int{.sat}                    d{.part}, a:2{.part}, b:3{.part}, c;
vshl.int.int.u32{.sat}.mode{.op2}         d, a:2{.part}, b:3{.part}, c if .op2;
vshl.int.int.u32{.sat}.mode               d{.part}, a:2{.part}, b:3{.part}, c;
vshr.int.int.u32{.sat}.mode{.op2}         d, a:2{.part}, b:3{.part}, c if .op2;
vshr.int.int.u32{.sat}.mode               d{.part}, a:2{.part}, b:3{.part}, c;
vmad.int.int.int{.sat}{.shr7|.shr15}      d, {-}a:2{.part}, {-}b:3{.part}, {-}c;
vmad.int.int.int.po{.sat}{.shr7|.shr15}   d, a:2{.part}, b:3{.part}, c;
vset.int.int.cmp{.op2}                    d:.u32, a{.part}, b:2{.part}, c:.u32 if .op2;
vset.int.int.cmp                          d:.u32{.part}, a{.part}, b:2{.part}, c:.u32;

vadd2.int.int.int{.sat|.add}       d{.half_mask}, a:2{.halves}, b:3{.halves}, c;
vsub2.int.int.int{.sat|.add}       d{.half_mask}, a:2{.halves}, b:3{.halves}, c;
vavrg2.int.int.int{.sat|.add}      d{.half_mask}, a:2{.halves}, b:3{.halves}, c;
vabsdiff2.int.int.int{.sat|.add}   d{.half_mask}, a:2{.halves}, b:3{.halves}, c;
vmin2.int.int.int{.sat|.add}       d{.half_mask}, a:2{.halves}, b:3{.halves}, c;
vmax2.int.int.int{.sat|.add}       d{.half_mask}, a:2{.halves}, b:3{.halves}, c;
vset2.int.int.cmp{.add}            d:.u32{.half_mask}, a{.halves}, b:2{.halves}, c:.u32;

vadd4.int.int.int{.sat|.add}       d{.byte_mask}, a:2{.bytes}, b:3{.bytes}, c;
vsub4.int.int.int{.sat|.add}       d{.byte_mask}, a:2{.bytes}, b:3{.bytes}, c;
vavrg4.int.int.int{.sat|.add}      d{.byte_mask}, a:2{.bytes}, b:3{.bytes}, c;
vabsdiff4.int.int.int{.sat|.add}   d{.byte_mask}, a:2{.bytes}, b:3{.bytes}, c;
vmin4.int.int.int{.sat|.add}       d{.byte_mask}, a:2{.bytes}, b:3{.bytes}, c;
vmax4.int.int.int{.sat|.add}       d{.byte_mask}, a:2{.bytes}, b:3{.bytes}, c;
vset4.int.int.cmp{.add}            d:.u32{.byte_mask}, a{.bytes}, b:2{.bytes}, c:.u32;
)";

}  // namespace gpux::detail::ptx::isa
